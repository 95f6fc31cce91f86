package qp

import (
	"slices"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

// A factor is H = L·D·Lᵀ for a positive definite H that gains and loses rows,
// each in time proportional to its size squared.
type factor struct {
	// columns[k] is column k of L below its diagonal, which is 1.
	columns  [][]float64
	diagonal []float64
}

func newFactor(root *linalg.Cholesky) (f factor) {
	for k := range root.Len() {
		column, scale := make([]float64, root.Len()-k-1, root.Len()-k+line), root.At(k, k)
		for i := range column {
			column[i] = root.At(k+1+i, k) / scale
		}
		f.columns, f.diagonal = append(f.columns, column), append(f.diagonal, scale*scale)
	}
	return f
}

// forward replaces x by L⁻¹·x.
func (f *factor) forward(x []float64) {
	for k, column := range f.columns {
		simd.AddScaled(x[k+1:], column, -x[k])
	}
}

// backward replaces x by L⁻ᵀ·D⁻¹·x.
func (f *factor) backward(x []float64) {
	for k, column := range slices.Backward(f.columns) {
		x[k] = x[k]/f.diagonal[k] - simd.Dot(column, x[k+1:])
	}
}

// form returns xᵀ·D⁻¹·y.
func (f *factor) form(x, y []float64) (sum float64) {
	for k, d := range f.diagonal {
		sum += x[k] * y[k] / d
	}
	return sum
}

// add gives H a last row h, given y = L⁻¹·h and what yᵀ·D⁻¹·y leaves of its diagonal entry.
func (f *factor) add(y []float64, pivot float64) {
	for k, d := range f.diagonal {
		f.columns[k] = append(f.columns[k], y[k]/d)
	}
	f.columns, f.diagonal = append(f.columns, nil), append(f.diagonal, pivot)
}

// remove takes a row out of H. Its column of L becomes an update of rank one
// to the later ones (Gill, Golub, Murray and Saunders, 1974).
func (f *factor) remove(row int) {
	for k := range row {
		f.columns[k] = slices.Delete(f.columns[k], row-k-1, row-k)
	}
	x, weight := f.columns[row], f.diagonal[row]
	f.columns, f.diagonal = slices.Delete(f.columns, row, row+1), slices.Delete(f.diagonal, row, row+1)
	for k := row; k < len(f.columns); k++ {
		p, old := x[0], f.diagonal[k]
		x, f.diagonal[k] = x[1:], old+weight*p*p
		simd.AddScaled(x, f.columns[k], -p)
		simd.AddScaled(f.columns[k], x, weight*p/f.diagonal[k])
		weight *= old / f.diagonal[k]
	}
}
