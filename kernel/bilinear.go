package kernel

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

// Bilinear is the kernel xᵀMy, for a symmetric M without negative eigenvalues.
// It is the prior of a linear model whose weights have the covariance M.
type Bilinear struct {
	M [][]float64 `json:"m"`
	// Root is R with M = R·Rᵀ. Resolve computes it.
	Root *data.Matrix `json:"root,omitempty" spec:"-"`
}

// Eval returns xᵀMy.
func (k Bilinear) Eval(x, y data.Row) (sum float64) {
	for j, row := range k.M {
		sum += x.At(j) * y.Dot(data.Vector{Values: row})
	}
	return sum
}

// Embed implements [Embedding].
func (k Bilinear) Embed(d *data.Set) (*data.Set, error) {
	if k.Root == nil {
		return nil, data.Invalid("bilinear: the kernel is not resolved")
	}
	return embedTimes(d, writingMap{k.Root.Len(), func(cells []float64, x data.Vector) { copy(cells, x.Dense(cells)) }}, k.Root)
}

// Inner implements [Embedding].
func (Bilinear) Inner() Kernel { return Linear{} }

// WithInner implements [Embedding].
func (k Bilinear) WithInner(Kernel) Kernel { return k }

// Resolve implements [Resolver].
func (k Bilinear) Resolve(d *data.Set) (Kernel, error) {
	if err := checkNumeric(d); err != nil {
		return nil, err
	}
	n := d.X.Width()
	if len(k.M) != n || slices.ContainsFunc(k.M, func(row []float64) bool { return len(row) != n || !simd.Finite(row) }) {
		return nil, data.Invalid("bilinear: m must have %d rows of %[1]d finite numbers, one for each column", n)
	}
	m := mat.NewDense(n, n, slices.Concat(k.M...))
	slack := 1e-12 * mat.Norm(m, 1)
	if !mat.EqualApprox(m, m.T(), slack) {
		return nil, data.Invalid("bilinear: m is not symmetric")
	}
	symmetric := linalg.NewSymmetric(n)
	for i, row := range k.M {
		for j, x := range row[:i+1] {
			symmetric.Set(i, j, x)
		}
	}
	root, least, err := matrixFunction(symmetric, func(eigenvalue float64) float64 { return math.Sqrt(max(eigenvalue, 0)) })
	if least < -slack {
		return nil, data.Invalid("bilinear: m has the negative eigenvalue %.6g, so the result is no kernel", least)
	}
	k.Root = root
	return k, err
}

// matrixFunction returns the eigenvectors of m, as columns that are each multiplied by f of their eigenvalue, and the least eigenvalue.
func matrixFunction(m *linalg.Symmetric, f func(float64) float64) (scaled *data.Matrix, least float64, err error) {
	ctx := context.Background()
	reduced, _ := m.Tridiagonal(ctx) // only a context's end could fail it
	values, err := reduced.Eigenvalues()
	if err != nil || !simd.Finite(values) {
		return nil, 0, data.Invalid("the eigenvalues of the kernel's matrix could not be found; its values may be too large")
	}
	vectors, _ := reduced.Eigenvectors(ctx, values)
	n, entries := len(values), make([]float64, len(values)*len(values))
	for j, vector := range vectors {
		factor := f(values[j])
		for i, x := range vector {
			entries[i*n+j] = x * factor
		}
	}
	scaled, err = data.NewDense(n, n, entries)
	return scaled, values[n-1], err
}
