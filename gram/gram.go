// Package gram computes with the kernel matrix without building it: tiles of
// it, and its products with vectors, on the vector path and on all cores.
//
// Rows are first encoded in the cheapest form that is accurate enough: small
// integers where the values lie on a grid, else centred floats, dense or sparse.
// A panel of them then meets a few other rows at a time. The block of dot
// products or distances is mapped to kernel values and used up while it is
// still in the first-level cache.
package gram

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/device"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// A Matrix is the kernel matrix of a set of rows. It is safe for concurrent use.
type Matrix struct {
	rows      int
	single    *Operator[float32]
	double    func() *Operator[float64]
	linear    *data.Matrix
	originals func() []int32
}

// Options say how a matrix will be used. They affect only speed and memory.
type Options struct {
	// Groups holds a number from 0 for each row, such as its class, when most
	// products will cover whole groups. Nil puts all rows in one.
	Groups []int
	// Fits is the number of related problems that will be solved on each row.
	// With none, no entry is ever kept.
	Fits int
}

// New returns the matrix of a resolved kernel on the rows of d, which must be finite.
func New(ctx context.Context, k kernel.Kernel, d *data.Set, options Options) (*Matrix, error) {
	family, err := NewFamily(ctx, []kernel.Kernel{k}, d, options)
	if err != nil {
		return nil, err
	}
	return family[0], nil
}

// NewFamily returns the matrices of kernels that are all [Related]. They share
// their encoded rows, and any dot products or distances that are worth keeping.
func NewFamily(ctx context.Context, kernels []kernel.Kernel, d *data.Set, options Options) ([]*Matrix, error) {
	if _, err := simd.Current(); err != nil {
		return nil, data.Invalid("%w", err)
	}
	d, err := embed(kernels[0], d)
	if err != nil {
		return nil, err
	}
	cores := make([]kernel.Kernel, len(kernels))
	for i, k := range kernels {
		if cores[i] = core(k); i > 0 {
			if err := checkRows(cores[i], d); err != nil {
				return nil, err
			}
		}
	}
	var originals func() []int32
	if _, byValue := cores[0].(kernel.Formula); byValue {
		originals = sync.OnceValue(func() []int32 { return findOriginals(d.X) })
	}
	if isLinear(cores[0]) {
		return slices.Repeat([]*Matrix{linearMatrix(d, originals)}, len(kernels)), nil
	}
	if on := device.From(ctx); on != nil {
		return familyOn(ctx, on, cores, d, originals)
	}
	singles := operators(ctx, encodeSingle(cores, d), cores, options)
	doubles := sync.OnceValue(func() []*Operator[float64] {
		return operators(ctx, encodeDouble(cores, d), cores, options)
	})
	return newMatrices(d, singles, doubles, originals), nil
}

func newMatrices(d *data.Set, singles []*Operator[float32], doubles func() []*Operator[float64], originals func() []int32) []*Matrix {
	family := make([]*Matrix, len(singles))
	for i := range family {
		family[i] = &Matrix{rows: d.Len(), single: singles[i], double: func() *Operator[float64] { return doubles()[i] }, originals: originals}
	}
	return family
}

// Len returns the number of rows.
func (m *Matrix) Len() int { return m.rows }

// Single returns the matrix in float32, or nil where that would not do.
func (m *Matrix) Single() *Operator[float32] { return m.single }

// Double returns the matrix in float64.
func (m *Matrix) Double() *Operator[float64] { return m.double() }

// Factor returns X where the matrix is X·Xᵀ, as with the linear kernel, and otherwise nil.
func (m *Matrix) Factor() *data.Matrix { return m.linear }

// Related reports whether two kernels are functions of the same statistic of
// the same embedded rows, as Gaussian kernels of different widths are.
func Related(a, b kernel.Kernel) bool { return reflect.DeepEqual(outline(a), outline(b)) }

// outline drops from a kernel the steps that follow its statistic.
func outline(k kernel.Kernel) any {
	switch k := k.(type) {
	case kernel.Embedding:
		return [2]any{k.WithInner(nil), outline(k.Inner())}
	case kernel.Linear:
		return k
	case kernel.Formula:
		return kernel.Form{Of: k.Form().Of}
	}
	return k
}

// core returns the kernel inside all of k's embeddings.
func core(k kernel.Kernel) kernel.Kernel {
	if e, ok := k.(kernel.Embedding); ok {
		return core(e.Inner())
	}
	return k
}

// embed returns the rows as core(k) sees them, or the first that is outside its domain.
func embed(k kernel.Kernel, d *data.Set) (*data.Set, error) {
	if err := checkRows(k, d); err != nil {
		return nil, err
	}
	e, ok := k.(kernel.Embedding)
	if !ok {
		return d, nil
	}
	d, err := mapOf(e).Embed(d)
	if err != nil {
		return nil, err
	}
	return embed(e.Inner(), d)
}

// Embedded returns a kernel without embeddings, and rows on which it has the matrix
// that k has on d. A caller that hands both to several functions here embeds only once.
func Embedded(k kernel.Kernel, d *data.Set) (kernel.Kernel, *data.Set, error) {
	d, err := embed(k, d)
	return core(k), d, err
}

func hasVectorPath(k kernel.Kernel) bool {
	switch k.(type) {
	case kernel.Formula, kernel.Subsequence:
		return true
	}
	return isComposite(k)
}

func isLinear(k kernel.Kernel) bool {
	_, linear := k.(kernel.Linear)
	return linear
}
