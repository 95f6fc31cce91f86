package linalg

import (
	"slices"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// A Tall is a matrix of many rows, for repeated products with a few vectors. Its panels are those of a
// [Dense] without the padding of the columns, which would be most of a narrow matrix.
// Vectors lie one after another.
type Tall struct {
	rows, columns int
	panels        [][]float64
}

// NewTall copies rows of at least one column.
func NewTall(rows, columns int, row func(i int) []float64) *Tall {
	lines := simd.Make[float64](tiles(rows) * Lanes * columns)
	m := &Tall{rows, columns, slices.Collect(slices.Chunk(lines, Lanes*columns))}
	par.Ranges(tiles(rows), m.grain(1), func(from, to int) {
		for i := from * Lanes; i < min(rows, to*Lanes); i++ {
			lane := m.Panel(i / Lanes)[i%Lanes:]
			for j, x := range row(i) {
				lane[j*Lanes] = x
			}
		}
	})
	return m
}

// Panel is as [Dense.Panel].
func (m *Tall) Panel(p int) []float64 { return m.panels[p] }

// Tall returns m, which has at least one column, in the same storage.
func (m *Dense) Tall() *Tall {
	t := &Tall{m.rows, m.columns, make([][]float64, m.Panels())}
	for p := range t.panels {
		t.panels[p] = m.Panel(p)[:m.columns*Lanes]
	}
	return t
}

func (m *Tall) grain(vectors int) int { return 4 * par.Grain(Lanes*m.columns*vectors) }

var zeroLine [Lanes]float64

// MulVecs sets y to the product of m with each vector of x.
func (m *Tall) MulVecs(y, x []float64) {
	count := len(x) / m.columns
	mustMatch(len(y), count*m.rows)
	par.Ranges(m.rows, Lanes*m.grain(count), func(from, to int) { m.MulRows(y, x, from, to) })
}

// VecMuls returns the product of each vector of y with m.
func (m *Tall) VecMuls(y []float64) []float64 {
	count := len(y) / m.rows
	return Sum(tiles(m.rows), m.grain(count), count*m.columns, func(p int, x []float64) { m.AddRows(x, y, p*Lanes, min(m.rows, (p+1)*Lanes)) })
}

// MulRows is MulVecs for the rows from from, a multiple of Lanes, up to to. The vectors of x may have further values, which it skips.
func (m *Tall) MulRows(y, x []float64, from, to int) {
	w, dots, count := borrow(), simd.For[float64]().Dots, len(y)/m.rows
	defer w.release()
	stride := len(x) / count
	for top := from; top < to; top += Lanes {
		for first := 0; first < count; first += Lanes {
			some := min(Lanes, count-first)
			dots(w.left[:some*Lanes], m.Panel(top/Lanes), x[first*stride:], m.columns, stride, zeroLine[:], zeroLine[:some], 1)
			for k := range some {
				copy(y[(first+k)*m.rows:][top:to], simd.Line(w.left, k))
			}
		}
	}
}

// AddRows is the reverse of MulRows: it adds to each vector of x those rows, weighted by a vector of y.
func (m *Tall) AddRows(x, y []float64, from, to int) {
	const piece = 2 * Lanes // lines that stay in the first-level cache for all vectors
	count := len(y) / m.rows
	stride := len(x) / count
	for top := from; top < to; top += Lanes {
		for left := 0; left < m.columns; left += piece {
			for k := range count {
				part := y[k*m.rows:][top:min(to, top+Lanes)]
				if len(part) < Lanes {
					part = slices.Concat(part, zeroLine[len(part):])
				}
				simd.LineDots(x[k*stride:][left:min(m.columns, left+piece)], m.Panel(top / Lanes)[left*Lanes:], part)
			}
		}
	}
}
