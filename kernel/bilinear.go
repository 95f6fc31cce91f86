package kernel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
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
	return Explicit{Map: MapFunc(func(x data.Row) []float64 { return times(x.Vector, k.Root) })}.Embed(d)
}

// times returns xᵀm.
func times(x data.Vector, m *data.Matrix) []float64 {
	out := make([]float64, m.Width())
	x, _ = x.Split(m.Len())
	for at, value := range x.Values {
		m.Row(x.Column(at)).AddTo(out, value)
	}
	return out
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
	root, least, err := matrixFunction(mat.NewSymDense(n, m.RawMatrix().Data), func(eigenvalue float64) float64 { return math.Sqrt(max(eigenvalue, 0)) })
	if least < -slack {
		return nil, data.Invalid("bilinear: m has the negative eigenvalue %.6g, so the result is no kernel", least)
	}
	k.Root = root
	return k, err
}

// matrixFunction returns the eigenvectors of m, as columns that are each multiplied by f of their eigenvalue, and the least eigenvalue.
func matrixFunction(m *mat.SymDense, f func(float64) float64) (scaled *data.Matrix, least float64, err error) {
	var (
		eigen   mat.EigenSym
		vectors mat.Dense
	)
	if !eigen.Factorize(m, true) {
		return nil, 0, data.Invalid("the eigenvalues of the kernel's matrix could not be found; its values may be too large")
	}
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	vectors.Apply(func(_, j int, v float64) float64 { return v * f(values[j]) }, &vectors)
	scaled, err = data.NewDense(len(values), len(values), vectors.RawMatrix().Data)
	return scaled, values[0], err
}
