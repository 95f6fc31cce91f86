package gp

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
)

// features maps a row x to φ = L⁻¹·k(Z, x), where Z are the inducing rows and
// L·Lᵀ their covariance. A sparse process is f(x) = w·φ, with standard normal
// weights w, plus the part k(x, x) − ‖φ‖² that Z cannot explain, which stays as in the prior.
type features struct {
	prior    prior
	inducing *data.Set
	basis    *gram.Basis
	root     *linalg.Cholesky
	jitter   float64
	block
}

// reset moves the features to another prior. The diagonal of Z's covariance is raised by a share of itself.
func (f *features) reset(ctx context.Context, p prior, share float64) (err error) {
	if f.basis, err = gram.NewBasis(p.covariance(), f.inducing); err != nil {
		return err
	}
	matrix := stabiliser{fill: func(out *linalg.Symmetric) error { return p.fill(ctx, out, f.inducing, share) }}
	f.root, err = matrix.factor(ctx, f.inducing.Len())
	f.prior, f.jitter = p, matrix.jitter
	return gram.ExplainPivot(err, f.inducing)
}

// A batch holds some rows with their features, and the variance that those leave unexplained.
type batch struct {
	rows        *data.Set
	first       int
	phi         *linalg.Dense
	unexplained []float64
}

// each visits all rows of d, a batch at a time.
func (f *features) each(ctx context.Context, d *data.Set, visit func(batch) error) error {
	m := f.inducing.Len()
	return eachBlock(ctx, "training", d, m, func(first int, rows *data.Set) (err error) {
		b := batch{rows: rows, first: first, phi: f.of(rows.Len(), m)}
		if b.unexplained, err = gram.Diagonal(f.prior.covariance(), rows); err != nil {
			return err
		}
		if err := f.basis.Cross(ctx, b.phi, rows); err != nil {
			return err
		}
		if err := f.root.ForwardRows(ctx, b.phi); err != nil {
			return err
		}
		for i, explained := range b.phi.RowDots(b.phi) {
			b.unexplained[i] = max(0, b.unexplained[i]-explained)
		}
		return visit(b)
	})
}
