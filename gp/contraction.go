package gp

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

// A site gives, for the rows of a batch, the bound's derivative by one output's
// mean, and minus twice that by its variance, from their present values.
type site func(b batch, output int, means, variances []float64) (slopes, curvatures []float64)

// gradient returns the derivative of the bound by the kernel's parameters, where
// the beliefs are at their best. With a site's slopes g and curvatures Λ, and an output's mean μ and covariance S,
//
//	∂F/∂Φ = g·μᵀ + Λ·Φ·(I − S),   ∂F/∂k(x, x) = −Λ/2,   ∂F/∂K(Z, Z) = −½ L⁻ᵀ·Φᵀ·∂F/∂Φ·L⁻¹.
func (f *features) gradient(ctx context.Context, d *data.Set, beliefs []*belief, at site) ([]float64, error) {
	m := f.inducing.Len()
	c := contraction{features: f, beliefs: beliefs, at: at, inner: linalg.NewDense(m, m)}
	for _, b := range beliefs {
		covariance, err := b.covariance(ctx)
		if err != nil {
			return nil, err
		}
		c.covariances = append(c.covariances, covariance)
	}
	if err := f.each(ctx, d, func(b batch) error { return c.addBatch(ctx, b) }); err != nil {
		return nil, err
	}
	err := c.addInducing(ctx)
	return c.sum, err
}

// A contraction is a gradient in the making.
type contraction struct {
	*features
	beliefs     []*belief
	covariances []*linalg.Symmetric
	at          site
	// inner sums Φᵀ·∂F/∂Φ.
	inner         *linalg.Dense
	spread, total block
	sum           []float64
}

func (c *contraction) add(part []float64, err error) error {
	if c.sum == nil {
		c.sum = make([]float64, len(part))
	}
	if err == nil {
		simd.AddScaled(c.sum, part, 1)
	}
	return err
}

func (c *contraction) addBatch(ctx context.Context, b batch) error {
	rows, m := b.phi.Dims()
	byPhi, byDiagonal := c.total.of(rows, m), make([]float64, rows)
	byPhi.Zero()
	for k, belief := range c.beliefs {
		spread := c.spread.of(rows, m)
		variances, err := b.variances(ctx, spread, c.covariances[k])
		if err != nil {
			return err
		}
		slopes, curvatures := c.at(b, k, b.phi.MulVec(belief.mean), variances)
		simd.AddScaled(byDiagonal, curvatures, -0.5)
		addScaled(spread, b.phi, -1)
		spread.Scale(curvatures, nil)
		addScaled(byPhi, spread, -1)
		if err := byPhi.AddProduct(ctx, 1, column(slopes), column(belief.mean).T()); err != nil {
			return err
		}
	}
	if err := c.inner.AddProduct(ctx, 1, b.phi.T(), byPhi); err != nil {
		return err
	}
	if err := c.root.BackwardRows(ctx, byPhi); err != nil {
		return err
	}
	if err := c.add(gram.ContractCross(ctx, c.prior.kernel, b.rows, c.inducing, byPhi)); err != nil {
		return err
	}
	return c.add(gram.ContractDiagonal(ctx, c.prior.kernel, b.rows, byDiagonal))
}

func (c *contraction) addInducing(ctx context.Context) error {
	for range 2 {
		if err := c.root.BackwardRows(ctx, c.inner); err != nil {
			return err
		}
		c.inner = linalg.Clone(c.inner.T())
	}
	w := linalg.NewSymmetric(c.inducing.Len())
	for i := range c.inducing.Len() {
		for j := range i + 1 {
			w.Set(i, j, -(c.inner.At(i, j)+c.inner.At(j, i))/4)
		}
	}
	scaleDiagonal(w, 1+nugget)
	return c.add(gram.Contract(ctx, c.prior.kernel, c.inducing, w))
}

// variances returns that of the function at each row, for weights of covariance S. It leaves Φ·S in spread.
func (b batch) variances(ctx context.Context, spread *linalg.Dense, covariance *linalg.Symmetric) ([]float64, error) {
	spread.Zero()
	err := spread.AddProduct(ctx, 1, b.phi, covariance)
	variances := spread.RowDots(b.phi)
	for i, v := range variances {
		variances[i] = max(0, v) + b.unexplained[i]
	}
	return variances, err
}
