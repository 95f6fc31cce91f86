package data

import (
	"slices"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// Affine returns the matrix with entries (x − origin[j])·factor[j], which has
// len(factor) columns: further columns of m are dropped and absent ones are
// zero. A nil origin is all zeros. Sparse rows stay sparse, and gain an entry
// only in the columns whose origin is not zero.
func (m *Matrix) Affine(origin, factor []float64) *Matrix {
	a, out := NewAffineMap(origin, factor), &Matrix{rows: m.rows, columns: len(factor)}
	if !m.IsSparse() {
		out.values = simd.Make[float64](m.rows * out.columns)
		par.Ranges(m.rows, par.Grain(out.columns), func(from, to int) {
			part := out.values[from*out.columns : to*out.columns]
			a.Map(part, m.Dense(from, to, part))
		})
		return out
	}
	all := Vector{make([]float64, 0, m.Stored()), make([]int32, 0, m.Stored())}
	out.starts = make([]int, 1, m.rows+1)
	for i := range m.rows {
		a.appendSparse(&all, m.Row(i))
		out.starts = append(out.starts, len(all.Values))
	}
	out.values, out.index = all.Values, all.Index
	return out
}

// An AffineMap is [Matrix.Affine] for some rows at a time.
type AffineMap struct {
	width          int
	origin, factor []float64 // for a stretch
	shifted        []int32   // the columns in which 0 does not stay 0
}

// NewAffineMap returns the map from x to (x − origin[j])·factor[j].
func NewAffineMap(origin, factor []float64) *AffineMap {
	a := &AffineMap{width: len(factor), origin: stretched(origin), factor: stretched(factor)}
	if origin == nil {
		a.origin = make([]float64, len(a.factor))
	}
	for j, o := range origin {
		if o != 0 && factor[j] != 0 {
			a.shifted = append(a.shifted, int32(j))
		}
	}
	return a
}

// Append adds the image of x to the end of buffer's slices, and returns it.
func (a *AffineMap) Append(buffer *Vector, x Vector) Vector {
	start, width := len(buffer.Values), a.width
	if x.Index != nil {
		first := len(buffer.Index)
		a.appendSparse(buffer, x)
		return Vector{buffer.Values[start:], buffer.Index[first:]}
	}
	buffer.Values = slices.Grow(buffer.Values, width)[:start+width]
	a.Map(buffer.Values[start:], x.Dense(buffer.Values[start:]))
	return Vector{Values: buffer.Values[start:]}
}

// Map sets dst to the images of dense rows, which lie one after another in cells. The two may be the same.
func (a *AffineMap) Map(dst, cells []float64) {
	for from := 0; from < len(cells); from += len(a.factor) {
		simd.Rescale(dst[from:], cells[from:min(len(cells), from+len(a.factor))], a.origin, a.factor)
	}
}

func (a *AffineMap) appendSparse(out *Vector, x Vector) {
	add := func(j int32, value float64) {
		out.Index, out.Values = append(out.Index, j), append(out.Values, (value-a.origin[j])*a.factor[j])
	}
	x, _ = x.Split(a.width)
	pending := a.shifted
	for k, j := range x.Index {
		for ; len(pending) > 0 && pending[0] <= j; pending = pending[1:] {
			if pending[0] < j {
				add(pending[0], 0)
			}
		}
		add(j, x.Values[k])
	}
	for _, j := range pending {
		add(j, 0)
	}
}
