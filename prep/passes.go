package prep

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/shard"
)

func init() {
	shard.Register[countingCells]()
	shard.Register[countingTerms]()
	shard.Register[listingColumns]()
	shard.Register[correlating]()
}

// over runs a pass on the shards, or else on the rows at hand.
func over[P shard.Pass[R], R any](ctx context.Context, stage string, s source, pass P, use func(R)) error {
	if s.shards != nil {
		return shard.Each(ctx, stage, s.shards, pass, func(part R) error { use(part); return nil })
	}
	all, err := pass.Over(ctx, s.Set)
	if err == nil {
		use(all)
	}
	return err
}

// cells is [distinctCells] of a text column.
func (s source) cells(ctx context.Context, column string) (map[string]int, error) {
	all := map[string]int{}
	return all, over(ctx, "counting categories", s, countingCells{column}, func(part map[string]int) {
		for cell, count := range part {
			all[cell] += count
		}
	})
}

type countingCells struct{ Column string }

func (p countingCells) Over(_ context.Context, d *data.Set) (map[string]int, error) {
	cells, _, err := takeText(d.Text, p.Column)
	return distinctCells(cells), err
}

// terms returns how common each term of v's kind is, and the weight of all rows.
func (s source) terms(ctx context.Context, v *Vocabulary) (_ []frequency, rows float64, err error) {
	if s.shards == nil {
		return termsOf(ctx, v, s.Set)
	}
	all := tally{position: map[string]int{}}
	err = over(ctx, "counting terms", s, countingTerms{v.Column, v.Chars, v.Longest}, func(part termCounts) {
		for k, term := range part.Terms {
			all.of(term).weight += part.Weights[k]
		}
		rows += part.Rows
	})
	return all.terms, rows, err
}

type countingTerms struct {
	Column  string
	Chars   bool
	Longest int
}

type termCounts struct {
	Terms   []string
	Weights []float64
	Rows    float64
}

func (p countingTerms) Over(ctx context.Context, d *data.Set) (termCounts, error) {
	terms, rows, err := termsOf(ctx, &Vocabulary{Column: p.Column, Chars: p.Chars, Longest: p.Longest}, d)
	c := termCounts{Rows: rows}
	for _, f := range terms {
		c.Terms, c.Weights = append(c.Terms, f.term), append(c.Weights, f.weight)
	}
	return c, err
}

// filled lists the columns that any sparse row stores.
func (s source) filled(ctx context.Context) (all []int, err error) {
	err = over(ctx, "listing columns", s, listingColumns{}, func(part []int) { all = distinct(append(all, part...)) })
	return all, err
}

type listingColumns struct{}

func (listingColumns) Over(ctx context.Context, d *data.Set) ([]int, error) {
	return d.X.UsedColumns(), ctx.Err()
}

func distinct(columns []int) []int {
	slices.Sort(columns)
	return slices.Clone(slices.Compact(columns))
}

// correlation returns the weighted mean of z·zᵀ over the rows z that p standardises.
func (s source) correlation(ctx context.Context, p *Projection) (*linalg.Symmetric, error) {
	width, total := len(p.Mixed), 0.0
	sum, mean := make([]float64, width*(width+1)/2), linalg.NewSymmetric(width)
	err := over(ctx, "correlating columns", s, correlating{p.Scale, p.Mixed}, func(part products) {
		floats.Add(sum, part.Sums)
		total += part.Weight
	})
	floats.Scale(1/total, sum)
	mean.SetPacked(sum)
	return mean, err
}

type correlating struct {
	Scale *Affine
	Mixed []int
}

// products holds the lower triangle of the weighted sum of z·zᵀ, and the weight.
type products struct {
	Sums   []float64
	Weight float64
}

func (c correlating) Over(ctx context.Context, d *data.Set) (products, error) {
	sum := linalg.NewSymmetric(len(c.Mixed))
	standardized := c.Scale.picking(c.Mixed)
	err := sum.AddSquares(ctx, d.Len(), func(i int, z []float64) {
		if standardized(z, d.X, i, i+1); d.Weights != nil {
			floats.Scale(math.Sqrt(d.Weights[i]), z)
		}
	})
	return products{sum.Packed(), d.TotalWeight()}, err
}
