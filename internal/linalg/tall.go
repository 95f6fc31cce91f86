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
	par.Ranges(tiles(m.rows), m.grain(count), func(from, to int) {
		w, dots := borrow(), simd.For[float64]().Dots
		defer w.release()
		for p := from; p < to; p++ {
			for first := 0; first < count; first += Lanes {
				some := min(Lanes, count-first)
				dots(w.left[:some*Lanes], m.Panel(p), x[first*m.columns:], m.columns, m.columns, zeroLine[:], zeroLine[:some], 1)
				for k := range some {
					copy(y[(first+k)*m.rows:][p*Lanes:m.rows], simd.Line(w.left, k))
				}
			}
		}
	})
}

// VecMuls returns the product of each vector of x with m.
func (m *Tall) VecMuls(x []float64) []float64 {
	count, last := len(x)/m.rows, tiles(m.rows)-1
	return Sum(last+1, m.grain(count), count*m.columns, func(p int, y []float64) {
		for k := range count {
			part := x[k*m.rows:][p*Lanes : m.rows]
			if p == last {
				part = append(part[:len(part):len(part)], zeroLine[len(part):]...)
			}
			simd.LineDots(y[k*m.columns:][:m.columns], m.Panel(p), part[:Lanes])
		}
	})
}
