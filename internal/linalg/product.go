package linalg

import (
	"context"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// An Operand is a factor of a product: a [*Dense], a [*Symmetric], or the result of [Dense.T].
type Operand interface {
	// Dims returns the numbers of rows and columns.
	Dims() (rows, columns int)
	// MulVec returns the product with a vector.
	MulVec(x []float64) []float64
	view() view
}

func (m *Dense) view() view     { return m.stored }
func (s *Symmetric) view() view { return s.stored }

// T returns the transpose, in the same storage.
func (m *Dense) T() Operand { return transposed{m} }

type transposed struct{ of *Dense }

func (t transposed) Dims() (rows, columns int)    { return t.of.columns, t.of.rows }
func (t transposed) MulVec(x []float64) []float64 { return t.of.VecMul(x) }
func (t transposed) view() view                   { return t.of.stored.t() }

// AddProduct adds scale·a·b to m, which shares no entry with a or b. It is fastest in the form a·c.T().
func (m *Dense) AddProduct(ctx context.Context, scale float64, a, b Operand) error {
	return addProduct(ctx, m, scale, a, b)
}

// AddProduct adds scale·a·b to s. The product must be symmetric, as a·a.T() is, for only half is computed.
func (s *Symmetric) AddProduct(ctx context.Context, scale float64, a, b Operand) error {
	return addProduct(ctx, s, scale, a, b)
}

// fewVectors is the number of vectors that are multiplied one by one in the time of a panel of them.
const fewVectors = 3

// MulVecs returns the products of a with the vectors that lie one after another in x.
func MulVecs(ctx context.Context, a Operand, x []float64) ([]float64, error) {
	rows, columns := a.Dims()
	count := len(x) / columns
	y := make([]float64, 0, count*rows)
	if count <= fewVectors {
		for vector := range slices.Chunk(x, columns) {
			y = append(y, a.MulVec(vector)...)
		}
		return y, ctx.Err()
	}
	in, out := NewDense(count, columns), NewDense(count, rows)
	for k := range count {
		in.SetRow(k, x[k*columns:][:columns])
	}
	err := update(ctx, out.stored, 1, in.stored, a.view())
	y = y[:count*rows]
	for k := range count {
		out.CopyRow(y[k*rows:][:rows], k)
	}
	return y, err
}

func addProduct(ctx context.Context, c Operand, scale float64, a, b Operand) error {
	rows, columns := c.Dims()
	aRows, aColumns := a.Dims()
	bRows, bColumns := b.Dims()
	mustMatch(rows, aRows)
	mustMatch(columns, bColumns)
	mustMatch(aColumns, bRows)
	return update(ctx, c.view(), scale, a.view(), b.view().t())
}

// The sizes were measured on Zen 5, with 48 KB and 1 MB in the first two caches, for AVX-512 and AVX2.
const (
	// blockSide is the most tiles along the side of the block of a product that one task computes.
	blockSide = 8
	// blockDepth is the number of tiles of each factor's panel that meet in one call of simd.Update.
	blockDepth = 4
	// leastTasks is the number of tasks below which blocks are made smaller, to keep all threads busy to the end.
	leastTasks = 16
)

// update adds scale·a·bᵀ to c.
func update(ctx context.Context, c view, scale float64, a, b view) error {
	depth := a.depth()
	if c.few > 0 {
		return par.TryRanges(c.width, par.Grain(depth*square), func(from, to int) error {
			for q := from; q < to; q++ {
				updateFew(c.tile(0, q), c.few, scale, a.lines(0, 0, depth), b.lines(q, 0, depth), blockDepth)
			}
			return ctx.Err()
		})
	}
	side, blocks := cut(c, depth)
	par.For(len(blocks), func(k int) {
		w := borrow()
		defer w.release()
		top, left := blocks[k][0], blocks[k][1]
		p := product{c, a, b, scale, top, min(len(c.panels), top+side), left, min(c.width, left+side)}
		for from := 0; from < depth && ctx.Err() == nil; from += blockDepth {
			p.add(w, from, min(depth, from+blockDepth))
		}
	})
	return ctx.Err()
}

// fewRows is the most rows that are multiplied faster as lines than as lanes.
const fewRows = 16

// updateFew adds scale·a·bᵀ to the first rows of a tile, step tiles of the factors at a time. It puts the rows of b in the lanes,
// where those of a would leave most idle. Each entry is the same sum in the same order, and so has the same bits.
func updateFew(tile []float64, rows int, scale float64, a, b []float64, step int) {
	w := borrow()
	defer w.release()
	lines := w.left[:square]
	transpose(lines, tile)
	for from := 0; from < len(b); from += step * square {
		to := min(len(b), from+step*square)
		simd.Update(lines[:rows*Lanes], b[from:to], a[from:to], b[from:], scale)
	}
	transpose(tile, lines)
}

// cut returns the side of the blocks of c, and the first panel and tile of each.
func cut(c view, depth int) (side int, blocks [][2]int) {
	// A task is at least this many products of tiles, about 8 µs.
	const leastWork = 16
	for side = blockSide; ; side /= 2 {
		blocks = blocks[:0]
		for top := 0; top < len(c.panels); top += side {
			for left := 0; left < c.width && c.stores(top, left+1); left += side {
				blocks = append(blocks, [2]int{top, left})
			}
		}
		if len(blocks) >= leastTasks || side == 1 || side*side*depth < 4*leastWork {
			return side, blocks
		}
	}
}

// A product is one block of c += scale·a·bᵀ.
type product struct {
	c, a, b                  view
	scale                    float64
	top, bottom, left, right int
}

// add adds the terms of some tiles of the factors' panels.
func (p *product) add(w *workspace, from, to int) {
	var rights [blockSide][]float64
	for q := p.left; q < p.right; q++ {
		rights[q-p.left] = p.b.strip(q, from, to, w.right[(q-p.left)*blockDepth*square:])
	}
	for i := p.top; i < p.bottom; i++ {
		panel := p.a.strip(i, from, to, w.left)
		for q := p.left; q < p.right && p.c.stores(i, q+1); q++ {
			simd.Update(p.c.tile(i, q), panel, rights[q-p.left], p.ahead(i, q, from, to, panel), p.scale)
		}
	}
}

// ahead returns the strip to fetch from memory while tile (i, q) is computed:
// in a row's first tile the next of a, and in its second one of the next step's of b.
func (p *product) ahead(i, q, from, to int, idle []float64) []float64 {
	depth := p.a.depth()
	switch next := p.left + i - p.top; {
	case q == p.left && i+1 < p.bottom && p.a.stores(i+1, to):
		return p.a.lines(i+1, from, to)
	case q == p.left && i+1 == p.bottom && to < depth && p.a.stores(p.top, to+1):
		return p.a.tile(p.top, to)
	case q == p.left+1 && next < p.right && to < depth && p.b.stores(next, to+1):
		return p.b.tile(next, to)
	}
	return idle
}

// A workspace holds what one task has transposed: a strip, and up to a whole block.
type workspace struct{ left, right []float64 }

var workspaces sync.Pool

func borrow() *workspace {
	if w, ok := workspaces.Get().(*workspace); ok {
		return w
	}
	return &workspace{simd.Make[float64](blockDepth * square), simd.Make[float64](blockSide * blockSide * square)}
}

func (w *workspace) release() { workspaces.Put(w) }
