// Package linalg is dense linear algebra in float64, on the vector path and on
// all cores. Results have the same bits for any number of threads.
//
// A matrix is stored as panels of 32 rows, the form that package simd computes
// on: line j of a panel holds column j of its rows. So a kernel's values are
// written straight into place, and only a transposed factor of a product is
// ever repacked. Rows and columns are padded with zeros to multiples of 32.
//
// Where a matrix holds many vectors, such as right-hand sides, they are its
// rows. Shapes that do not match are a caller's bug, and panic. After an error
// from a context, whatever was being written holds arbitrary values.
package linalg

import "github.com/kernfit/kernfit/internal/simd"

// Lanes is the number of rows in a panel.
const Lanes = 32

// square is the number of values in a tile: Lanes lines of a panel.
const square = Lanes * Lanes

// tiles returns the number of tiles that cover n rows or columns.
func tiles(n int) int { return (n + Lanes - 1) / Lanes }

// A view is a rectangle of whole tiles of some matrix.
type view struct {
	panels      [][]float64
	left, width int // the first stored column of tiles, and their number
	// symmetric says that tiles above the diagonal are not stored, and mirror those below.
	symmetric  bool
	transposed bool
	// few, unless 0, is the number of rows, which are at most fewRows.
	few int
}

// depth returns the number of tiles in a panel, as the view is seen.
func (v view) depth() int {
	if v.transposed {
		return len(v.panels)
	}
	return v.width
}

func (v view) t() view {
	v.transposed = !v.transposed && !v.symmetric
	return v
}

// rows returns some panels of a view that is not transposed. Of a symmetric
// view, only columns that lie on or below the diagonal may then be taken.
func (v view) rows(from, to int) view {
	v.panels, v.symmetric = v.panels[from:to], false
	return v
}

// columns returns some columns of tiles of a view that is not transposed.
func (v view) columns(from, to int) view {
	v.left, v.width = v.left+from, to-from
	return v
}

// diagonal returns a square on the diagonal of a symmetric view.
func (v view) diagonal(from, to int) view {
	v.panels = v.panels[from:to]
	return v.columns(from, to)
}

// lines returns the storage of some tiles of panel p.
func (v view) lines(p, from, to int) []float64 {
	return v.panels[p][(v.left+from)*square : (v.left+to)*square]
}

func (v view) tile(p, q int) []float64 { return v.lines(p, q, q+1) }

// stores reports whether the first width tiles of the view's panel p lie in memory as they are.
func (v view) stores(p, width int) bool { return !v.transposed && (!v.symmetric || width <= p+1) }

// strip returns some tiles of the view's panel p. Those that are not stored as such are put together in spare.
func (v view) strip(p, from, to int, spare []float64) []float64 {
	if v.stores(p, to) {
		return v.lines(p, from, to)
	}
	for q := from; q < to; q++ {
		if dst := spare[(q-from)*square:][:square]; v.stores(p, q+1) {
			copy(dst, v.tile(p, q))
		} else {
			transpose(dst, v.tile(q, p))
		}
	}
	return spare[:(to-from)*square]
}

// counting holds 0, 1, 2, …, for routines that take a list of lines.
var counting = func() (numbers [Lanes]int32) {
	for k := range numbers {
		numbers[k] = int32(k)
	}
	return numbers
}()

func transpose(dst, tile []float64) { simd.For[float64]().Pack(dst, tile, counting[:], Lanes, 0) }

// carve cuts one allocation into panels, of which number p has width(p) tiles.
func carve(count int, width func(p int) int) [][]float64 {
	total := 0
	for p := range count {
		total += width(p) * square
	}
	memory, panels := simd.Make[float64](total), make([][]float64, count)
	for p := range panels {
		size := width(p) * square
		panels[p], memory = memory[:size:size], memory[size:]
	}
	return panels
}

// line copies the part of x that goes with panel p, with zeros beyond its end.
func line(x []float64, p int) (part [Lanes]float64) {
	copy(part[:], x[p*Lanes:])
	return part
}

func mustMatch(a, b int) {
	if a != b {
		panic("linalg: the shapes do not match")
	}
}
