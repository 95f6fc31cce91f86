package linalg

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// Solve returns A⁻¹·b.
func (c *Cholesky) Solve(b []float64) []float64 { return c.Backward(c.Forward(b)) }

// Forward returns L⁻¹·b.
func (c *Cholesky) Forward(b []float64) []float64 {
	mustMatch(len(b), c.n)
	x, known := slices.Clone(b), make([]float64, tiles(c.n)*Lanes)
	for first := 0; first < c.n; first += vectorBlock {
		end := min(c.n, first+vectorBlock)
		par.Ranges(tiles(end-first), par.Grain(first*Lanes), func(from, to int) {
			for p := first/Lanes + from; p < first/Lanes+to; p++ {
				addLines(known[p*Lanes:], c.stored.panels[p], x[:first])
			}
		})
		for top := first; top < end; top += Lanes {
			panel, sums := c.stored.panels[top/Lanes], known[top:top+Lanes]
			addLines(sums, panel[first*Lanes:], x[first:top])
			for i := top; i < min(end, top+Lanes); i++ {
				column := simd.Line(panel, i)
				x[i] = (x[i] - sums[i-top]) / column[i-top]
				simd.AddScaled(sums, column, x[i])
			}
		}
	}
	return x
}

// vectorBlock is the number of unknowns that one thread finds, before all of them apply these to the rest.
const vectorBlock = 8 * Lanes

// Backward returns L⁻ᵀ·b.
func (c *Cholesky) Backward(b []float64) []float64 {
	mustMatch(len(b), c.n)
	x, known := make([]float64, tiles(c.n)*Lanes), make([]float64, c.n)
	for first := (c.n - 1) / vectorBlock * vectorBlock; first >= 0; first -= vectorBlock {
		end := min(c.n, first+vectorBlock)
		for p := tiles(end) - 1; p >= first/Lanes; p-- {
			panel, top := c.stored.panels[p], p*Lanes
			for i := min(end, top+Lanes) - 1; i >= top; i-- {
				column := simd.Line(panel, i)
				x[i] = (b[i] - known[i] - simd.Dot(column, x[top:])) / column[i-top]
			}
			simd.LineDots(known[first:top], panel[first*Lanes:], simd.Line(x, p))
		}
		par.Ranges(first, 2*vectorBlock, func(from, to int) {
			for p := first / Lanes; p < tiles(end); p++ {
				simd.LineDots(known[from:to], c.stored.panels[p][from*Lanes:], simd.Line(x, p))
			}
		})
	}
	return x[:c.n]
}

// ForwardRows replaces each row b of m by L⁻¹·b. It is fastest from 256 rows on, and a few
// rows take the time of reading L. On the CPU, a row gets the same bits whatever the other rows are.
func (c *Cholesky) ForwardRows(ctx context.Context, m *Dense) error {
	mustMatch(m.columns, c.n)
	if on := deviceFor(ctx, float64(m.rows)*float64(c.n*c.n/2), c.n*(c.n/2+2*m.rows)); on != nil {
		return on.Forward(ctx, m.stored.export(m.rows, c.n), c.stored.export(c.n, c.n))
	}
	x := m.stored
	if m.rows <= fewRows {
		x.few = m.rows
	}
	return forward(ctx, x, c.stored)
}

// BackwardRows replaces each row b of m by L⁻ᵀ·b.
func (c *Cholesky) BackwardRows(ctx context.Context, m *Dense) error {
	mustMatch(m.columns, c.n)
	return backward(ctx, m.stored, c.stored)
}

// forward sets x to x·L⁻ᵀ.
func forward(ctx context.Context, x, l view) error {
	if l.width <= blockSide {
		return eachNarrowPanel(ctx, x, func(p int) {
			for q := range l.width {
				if x.few > 0 {
					updateFew(x.tile(p, q), x.few, -1, x.lines(p, 0, q), l.lines(q, 0, q), blockSide)
				} else {
					simd.Update(x.tile(p, q), x.lines(p, 0, q), l.lines(q, 0, q), x.panels[p][(x.left+q+1)*square:], -1)
				}
				forwardTile(x.tile(p, q), l.tile(q, q))
			}
		})
	}
	half := split(l.width)
	first, rest := x.columns(0, half), x.columns(half, l.width)
	if err := forward(ctx, first, l.diagonal(0, half)); err != nil {
		return err
	}
	if err := update(ctx, rest, -1, first, l.rows(half, l.width).columns(0, half)); err != nil {
		return err
	}
	return forward(ctx, rest, l.diagonal(half, l.width))
}

// backward sets x to x·L⁻¹.
func backward(ctx context.Context, x, l view) error {
	if l.width <= blockSide {
		return backwardNarrow(ctx, x, l)
	}
	half := split(l.width)
	first, rest := x.columns(0, half), x.columns(half, l.width)
	if err := backward(ctx, rest, l.diagonal(half, l.width)); err != nil {
		return err
	}
	if err := update(ctx, first, -1, rest, l.rows(half, l.width).columns(0, half).t()); err != nil {
		return err
	}
	return backward(ctx, first, l.diagonal(0, half))
}

func backwardNarrow(ctx context.Context, x, l view) error {
	w := borrow()
	defer w.release()
	// upper[q] is panel q of Lᵀ, from its diagonal on.
	upper, spare := make([][]float64, l.width), w.right
	for q := range upper {
		upper[q] = l.rows(0, l.width).t().strip(q, q, l.width, spare)
		spare = spare[len(upper[q]):]
	}
	return eachNarrowPanel(ctx, x, func(p int) {
		for q, u := range slices.Backward(upper) {
			simd.Update(x.tile(p, q), x.lines(p, q+1, l.width), u[square:], nil, -1)
			backwardTile(x.tile(p, q), u[:square])
		}
	})
}

func eachNarrowPanel(ctx context.Context, x view, solve func(p int)) error {
	return par.TryRanges(len(x.panels), 1+8/(1+x.width*x.width), func(from, to int) error {
		for p := from; p < to; p++ {
			solve(p)
		}
		return ctx.Err()
	})
}

// forwardTile substitutes, for all lanes at once. Multiplying by the tile's
// inverse would be a little faster, but less accurate on kernel matrices.
func forwardTile(x, l []float64) {
	for j := range Lanes {
		simd.Update(simd.Line(x, j), x[:j*Lanes], l[j:], nil, -1)
		divide(simd.Line(x, j), l[j*Lanes+j])
	}
}

func backwardTile(x, upper []float64) {
	for j := Lanes - 1; j >= 0; j-- {
		after := (j + 1) * Lanes
		simd.Update(simd.Line(x, j), x[after:], upper[min(square, after+j):], nil, -1)
		divide(simd.Line(x, j), upper[j*Lanes+j])
	}
}

// divide leaves alone the padding, whose pivots are 0.
func divide(column []float64, pivot float64) {
	if pivot != 0 {
		simd.For[float64]().Affine(column, column, 1/pivot, 0)
	}
}
