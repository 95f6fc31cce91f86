package risk

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
)

// columns are the features of the linear kernel.
type columns struct{ x *data.Matrix }

// sparseCost is the number of dense entries that take as long as a sparse one.
const sparseCost = 6

func (c columns) width() int              { return c.x.Width() }
func (c columns) terms(w []float64) terms { return terms{coefficients: w} }

func (c columns) copyRow(x []float64, i int) {
	if c.x.IsSparse() {
		c.x.AddRow(i, x, 1)
	} else {
		copy(x, c.x.Row(i).Values)
	}
}

func (c columns) cost() int {
	if c.x.IsSparse() {
		return sparseCost * c.x.Stored()
	}
	return c.x.Stored()
}

func (c columns) run(ctx context.Context, p pass) error {
	if !c.x.IsSparse() || p.outputs() == 1 {
		return p.byStretches(ctx, c.x.Stored()/p.rows, c.multiply, c.add)
	}
	// The weights of one output may be all that the cache holds.
	byOutput := func(half func(weights, scores []float64, from, to int), weights []float64) func() error {
		return func() error {
			return par.Try(p.outputs(), func(k int) error {
				half(p.part(weights, k), p.part(p.scores, k), 0, p.rows)
				return ctx.Err()
			})
		}
	}
	return p.inTurn(byOutput(c.multiply, p.weights), byOutput(c.add, p.sums))
}

func (c columns) multiply(weights, scores []float64, from, to int) {
	p := pass{rows: c.x.Len(), scores: scores}
	for k := range p.outputs() {
		w, out := p.part(weights, k), p.part(scores, k)
		for i := from; i < to; i++ {
			out[i] = c.x.RowDot(i, w)
		}
	}
}

func (c columns) add(sums, scores []float64, from, to int) {
	p := pass{rows: c.x.Len(), scores: scores}
	for k := range p.outputs() {
		sum, v := p.part(sums, k), p.part(scores, k)
		for i := from; i < to; i++ {
			c.x.AddRow(i, sum, v[i])
		}
	}
}

func (c columns) fill(ctx context.Context, out *linalg.Dense, first int) error {
	rows, _ := out.Dims()
	par.Ranges(out.Panels(), par.Grain(c.width()*linalg.Lanes), func(from, to int) {
		for p := from; p < to; p++ {
			panel := out.Panel(p)
			clear(panel)
			for lane := range min(linalg.Lanes, rows-p*linalg.Lanes) {
				row := c.x.Row(first + p*linalg.Lanes + lane)
				for k, x := range row.Values {
					panel[row.Column(k)*linalg.Lanes+lane] = x
				}
			}
		}
	})
	return ctx.Err()
}

// transposed are dense columns with a copy in panels, on which short rows and many outputs are multiplied several times as fast.
type transposed struct {
	columns
	copied *linalg.Tall
}

func (t transposed) run(ctx context.Context, p pass) error {
	return p.onPanels(ctx, t.width(), t.copied)
}

func (p pass) onPanels(ctx context.Context, width int, m *linalg.Tall) error {
	return p.byStretches(ctx, width, func(weights, scores []float64, from, to int) { m.MulRows(scores, weights, from, to) }, m.AddRows)
}

// forProblem returns the form of the columns that is fastest, within some bytes. The few passes of least squares do not repay a copy.
func (c columns) forProblem(p problem, budget int64) features {
	const short, many = 64, 4
	pays := p.outputs >= many || (c.width() <= short && !p.quadratic())
	if !pays || c.x.IsSparse() || c.width() == 0 || 16*int64(c.x.Stored()) > budget {
		return c
	}
	return transposed{c, linalg.NewTall(c.x.Len(), c.width(), func(i int) []float64 { return c.x.Row(i).Values })}
}
