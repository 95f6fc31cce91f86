package prep

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// Tame pulls in heavy tails, and then standardises. Choose it for counts,
// amounts and sizes, where a few huge values would squeeze the rest together.
//
// A measurement x becomes asinh((x − m)/s), where m is its median and s the
// median distance from m of the other cells. That is straight near m and
// logarithmic far from it, takes either sign, and does not depend on units.
// Dates are only standardised.
type Tame struct{}

// Fit implements [Step].
func (Tame) Fit(ctx context.Context, d *data.Set) (Transform, error) {
	d, err := numericRows(ctx, d)
	if err != nil {
		return nil, err
	}
	c := &Compression{Median: make([]float64, d.X.Width()), Spread: make([]float64, d.X.Width())}
	cellsOf := byColumn(d)
	err = par.TryRanges(d.X.Width(), par.Grain(d.X.Stored()/max(1, d.X.Width())), func(from, to int) error {
		for j := from; j < to; j++ {
			if d.Columns == nil || d.Columns[j].Kind == data.Number {
				c.Median[j], c.Spread[j] = medianAndSpread(cellsOf(j))
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	mean, spread := c.compress(d.X).Spreads(d.Weights)
	c.Then, err = newAffine(d, mean, spread)
	return c, err
}

type cell struct{ value, weight float64 }

// byColumn returns a function that lists the cells of a column, once each.
// The zeros that sparse rows leave out count as one heavy cell.
func byColumn(d *data.Set) func(j int) []cell {
	if !d.X.IsSparse() {
		return func(j int) []cell {
			cells := make([]cell, d.Len())
			for i := range cells {
				cells[i] = cell{d.X.Row(i).Values[j], d.Weight(i)}
			}
			return cells
		}
	}
	stored, total := make([][]cell, d.X.Width()), d.TotalWeight()
	for i := range d.Len() {
		row := d.X.Row(i)
		for k, j := range row.Index {
			stored[j] = append(stored[j], cell{row.Values[k], d.Weight(i)})
		}
	}
	return func(j int) []cell {
		if len(stored[j]) == d.Len() {
			return stored[j]
		}
		return append(stored[j], cell{0, total - totalWeight(stored[j])})
	}
}

func totalWeight(cells []cell) (total float64) {
	for _, c := range cells {
		total += c.weight
	}
	return total
}

// medianAndSpread overwrites cells. Both results are 0 for a constant column.
func medianAndSpread(cells []cell) (middle, spread float64) {
	middle = median(cells)
	others := cells[:0]
	for _, c := range cells {
		if !data.OnlyRounding(math.Abs(c.value-middle), middle) {
			others = append(others, cell{math.Abs(c.value - middle), c.weight})
		}
	}
	if len(others) == 0 {
		return 0, 0
	}
	return middle, median(others)
}

// median reorders cells and returns the first value that half of the weight does not exceed. It is Hoare's selection.
func median(cells []cell) float64 {
	left := totalWeight(cells) / 2 * (1 - 1e-12) // rounding must not decide a tie
	// Pivots at golden steps suit sorted and periodic columns, and do not affect the result.
	for place := 0.5; ; place = math.Mod(place+math.Phi, 1) {
		pivot := cells[int(place*float64(len(cells)))].value
		count := partition(cells, pivot)
		onlyPivots := count == 0
		if onlyPivots {
			count = partition(cells, math.Nextafter(pivot, math.Inf(1)))
		}
		switch below := totalWeight(cells[:count]); {
		case onlyPivots && (below >= left || count == len(cells) || count == 0):
			return pivot
		case below >= left:
			cells = cells[:count]
		default:
			cells, left = cells[count:], left-below
		}
	}
}

// partition moves the cells below a limit to the front, and counts them. It has no branch to mispredict.
func partition(cells []cell, limit float64) (count int) {
	for i, c := range cells {
		cells[i], cells[count] = cells[count], c
		step := 0
		if c.value < limit {
			step = 1
		}
		count += step
	}
	return count
}

// Compression is the transform of [Tame]. Columns whose Spread is 0 are not compressed.
type Compression struct {
	Median []float64 `json:"median"`
	Spread []float64 `json:"spread"`
	Then   *Affine   `json:"then"`
}

// Apply implements [Transform].
func (c *Compression) Apply(ctx context.Context, d *data.Set) (*data.Set, error) {
	if err := checkWidth(d, len(c.Median)); err != nil {
		return nil, err
	}
	x := c.compress(d.X)
	if x.IsSparse() {
		return c.Then.Apply(ctx, d.WithX(x, d.Columns))
	}
	then, width := data.NewAffineMap(c.Then.Origin, c.Then.Factor), x.Width()
	par.Ranges(x.Len(), par.Grain(width), func(from, to int) {
		cells := x.Flat()[from*width : to*width]
		then.Map(cells, cells)
	})
	return d.WithX(x, d.Columns), nil
}

// compress returns new memory, which its caller may still change.
func (c *Compression) compress(x *data.Matrix) *data.Matrix {
	const piece = 512 // cells, within the first-level cache
	x = x.Affine(c.Median, c.factors())
	_, index, values := x.Arrays()
	all := !slices.Contains(c.Spread, 0)
	par.Ranges(len(values), 32*piece, func(from, to int) {
		if all {
			simd.Asinh(values[from:to])
			return
		}
		for bent := make([]float64, min(piece, to-from)); from < to; from += piece {
			c.bend(values[from:min(to, from+piece)], index[min(from, len(index)):], from%x.Width(), bent)
		}
	})
	return x
}

// bend applies asinh to the cells of compressed columns, with bent as scratch space.
// Their columns are in index or, if that is empty, go round from the first.
func (c *Compression) bend(cells []float64, index []int32, first int, bent []float64) {
	simd.Asinh(bent[:copy(bent, cells)])
	for k, j := 0, first; k < len(cells); k, j = k+1, j+1 {
		if len(index) > 0 {
			j = int(index[k])
		} else if j == len(c.Spread) {
			j = 0
		}
		if c.Spread[j] != 0 {
			cells[k] = bent[k]
		}
	}
}

func (c *Compression) factors() []float64 {
	factors := make([]float64, len(c.Spread))
	for j, spread := range c.Spread {
		factors[j] = 1 / cmp.Or(spread, 1)
	}
	return factors
}

// Check implements [model.Checker].
func (c *Compression) Check() error {
	if c.Then == nil || len(c.Spread) != len(c.Median) || len(c.Then.Factor) != len(c.Median) {
		return data.Invalid("tame needs a median, a spread and a scale for each column")
	}
	return nil
}
