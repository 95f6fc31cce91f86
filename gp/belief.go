package gp

import (
	"cmp"
	"context"

	"github.com/kernfit/kernfit/internal/linalg"
)

// A belief is a normal distribution of the weights, with precision B and mean B⁻¹·shift.
type belief struct {
	precision *linalg.Symmetric
	shift     []float64
	// root and mean are set by solve.
	root *linalg.Cholesky
	mean []float64
}

// newBelief returns the prior of m weights.
func newBelief(m int) *belief {
	b := &belief{precision: linalg.NewSymmetric(m), shift: make([]float64, m)}
	b.precision.Shift(1)
	return b
}

func (b *belief) solve(ctx context.Context) (err error) {
	if b.root, err = b.factor(ctx); err == nil {
		b.mean = b.root.Solve(b.shift)
	}
	return err
}

// covariance returns B⁻¹.
func (b *belief) covariance(ctx context.Context) (*linalg.Symmetric, error) {
	root, err := b.factor(ctx)
	if err != nil {
		return nil, err
	}
	return root.Inverse(ctx)
}

func (b *belief) factor(ctx context.Context) (*linalg.Cholesky, error) {
	return factorPrecision(ctx, len(b.shift), func(out *linalg.Symmetric) { out.Copy(b.precision) })
}

// factorPrecision needs jitter only where the rows are so precise that the prior's part is lost in rounding.
func factorPrecision(ctx context.Context, m int, fill func(out *linalg.Symmetric)) (*linalg.Cholesky, error) {
	matrix := stabiliser{fill: func(out *linalg.Symmetric) error { fill(out); return nil }}
	root, err := matrix.factor(ctx, m)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), errNotFinite())
	}
	return root, nil
}

// factorPacked factors the precision of m weights from its lower triangle.
func factorPacked(ctx context.Context, packed []float64, m int) (*linalg.Cholesky, error) {
	return factorPrecision(ctx, m, func(out *linalg.Symmetric) { out.SetPacked(packed) })
}
