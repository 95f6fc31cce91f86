package gram

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// Windows are the terms wᵢ·k(cᵢ·‖x − xᵢ‖²) of a Parzen sum.
type Windows struct {
	// Shape is k: a function of the squared distance that falls from 1 at 0. It
	// either ends in a [kernel.Exp], or is 0 from some distance on.
	Shape kernel.Formula
	// Points holds the xᵢ, one after another. There is at least one, and no square of a difference overflows.
	Points []float64
	Width  int
	// Weights holds the wᵢ and Sharpness the cᵢ, all positive. Nil stands for ones.
	Weights, Sharpness []float64
	// Values, which may be nil, has a row for each point, of numbers to average.
	Values *data.Matrix
}

// Parzen evaluates the logarithm of a sum of [Windows] in float64, within
// 1e-9 of the sum at any distance from the points. It is safe for concurrent use.
//
// Distances come from differences, so offsets cost no digits. The plain sum is
// tried first. Where that is too small to trust, a running maximum finds the
// largest window, and the sum is taken relative to it. With up to three
// columns, blocks of points that are too far away to matter are skipped.
// A result never depends on the other queries.
type Parzen struct {
	// The points are in blocks. Position k holds the point order[k].
	points
	order              []int32
	weights, sharpness []float64
	masses             []float64 // of each block; they sum to 1
	runs               [][]run[float64]
	outputs            int
	tree               *region
	mapping            mapping[float64]
	// Windows below 2^−depth of the largest, or of 1 in a plain sum, may be left out.
	depth float64
}

const (
	// parzenBits is how far below a sum the windows that are left out stay, all together.
	parzenBits = 34
	// plainBits is how far below the lightest point's own window a plain sum is still trusted.
	plainBits = 10
	// deepest stays above the floor of the vector exponential.
	deepest = 950
)

// NewParzen sorts and copies the points.
func NewParzen(w Windows) *Parzen {
	n, source := len(w.Points)/w.Width, points{w.Points, w.Width}
	p := &Parzen{points: points{simd.Make[float64](len(w.Points)), w.Width}, order: data.Positions[int32](0, n), mapping: mappingOf[float64](w.Shape), depth: deepest}
	source.sortByPlace(p.order, blockLines)
	if w.Sharpness != nil {
		p.sharpness = take(nil, w.Sharpness, p.order)
	}
	lightest := p.setWeights(w.Weights)
	if w.Width <= boxedWidth {
		p.depth = min(deepest, parzenBits+plainBits-math.Floor(math.Log2(lightest)))
	}
	leaves := make([]region, (n+blockLines-1)/blockLines)
	if p.masses = make([]float64, len(leaves)); w.Values != nil {
		p.outputs, p.runs = w.Values.Width(), make([][]run[float64], len(leaves))
	}
	par.Ranges(len(leaves), 32, func(from, to int) {
		for b := from; b < to; b++ {
			leaves[b] = p.setBlock(b, source, w.Values)
		}
	})
	p.tree = newTree(leaves)
	return p
}

// setWeights scales the weights to a sum of 1, and returns the least. Equal ones need only a block's worth.
func (p *Parzen) setWeights(weights []float64) (lightest float64) {
	if weights == nil {
		p.weights = slices.Repeat([]float64{1 / float64(len(p.order))}, blockLines)
		return p.weights[0]
	}
	total := 0.0
	for _, w := range weights {
		total += w
	}
	p.weights = take(nil, weights, p.order)
	for k := range p.weights {
		p.weights[k] = max(p.weights[k]/total, 0x1p-900)
	}
	return slices.Min(p.weights)
}

// span returns the first position of a block, and the weights of its points.
func (p *Parzen) span(block int) (from int, weights []float64) {
	from = block * blockLines
	return from, p.weights[from%len(p.weights):][:min(blockLines, len(p.order)-from)]
}

func (p *Parzen) setBlock(block int, source points, values *data.Matrix) region {
	from, weights := p.span(block)
	rows, leaf := p.order[from:][:len(weights)], region{first: block, last: block + 1, sharpness: 1}
	for k, i := range rows {
		copy(p.at(int32(from+k)), source.at(i))
		p.masses[block] += weights[k]
	}
	if p.width <= boxedWidth {
		leaf.box = source.box(rows)
	}
	if p.sharpness != nil {
		leaf.sharpness = slices.Min(p.sharpness[from:][:len(rows)])
	}
	if values != nil {
		p.runs[block] = weightedRuns(values, rows, weights)
	}
	return leaf
}

// weightedRuns returns a run for each column of values that the rows store.
func weightedRuns(values *data.Matrix, rows []int32, weights []float64) (runs []run[float64]) {
	if !values.IsSparse() {
		for output := range values.Width() {
			runs = append(runs, run[float64]{output, everyLine, make([]float64, len(rows))})
		}
		for line, i := range rows {
			for output, v := range values.Row(int(i)).Values {
				runs[output].weights[line] = v * weights[line]
			}
		}
		return runs
	}
	for line, i := range rows {
		row := values.Row(int(i))
		for k, v := range row.Values {
			at, found := slices.BinarySearchFunc(runs, row.Column(k), func(r run[float64], output int) int { return cmp.Compare(r.output, output) })
			if !found {
				runs = slices.Insert(runs, at, run[float64]{output: row.Column(k)})
			}
			runs[at].lines, runs[at].weights = append(runs[at].lines, int32(line)), append(runs[at].weights, v*weights[line])
		}
	}
	return runs
}

// A Visit takes the result for one query: the logarithm of Σ wᵢ·kᵢ / Σ wᵢ, and
// the mean of each column of Values under the weights wᵢ·kᵢ. The means are valid only
// during the call, and are zeros where no window reaches, and so logSum is −∞.
type Visit func(query int, logSum float64, means []float64)

// Each calls visit for all queries, which lie one after another, from several
// goroutines at once. If without is not nil, it names for each query a point
// whose window is left out, though its weight still counts in Σ wᵢ.
func (p *Parzen) Each(ctx context.Context, queries []float64, without []int32, visit Visit) error {
	q := &questions{Parzen: p, queries: points{queries, p.width}, visit: visit}
	if without != nil {
		positions := make([]int32, len(p.order))
		for k, i := range p.order {
			positions[i] = int32(k)
		}
		q.without = take(nil, positions, without)
	}
	rows, err := q.offload(ctx, data.Positions[int32](0, len(queries)/p.width))
	if err != nil {
		return err
	}
	lanes := simd.Lanes[float64]()
	q.queries.sortByPlace(rows, lanes)
	for _, relative := range []bool{false, true} {
		par.Ranges(len(rows), lanes, func(from, to int) { q.answer(ctx, rows[from:to], relative) })
		rows = slices.DeleteFunc(rows, func(i int32) bool { return i == answered })
	}
	return ctx.Err()
}
