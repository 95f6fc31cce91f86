package gp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
)

// A collapsed is the variational bound of sparse regression (Titsias 2009), with the noise variances D:
//
//	F = log N(y | b, Φ·Φᵀ + D) − ½ Σ (k(xᵢ, xᵢ) − ‖φᵢ‖²)/Dᵢ.
//
// One pass over the rows gives it, with the weights' precision B = I + Φᵀ·D⁻¹·Φ.
type collapsed struct {
	gaussian
	features
	rows  *data.Set
	tally tally
	// share raises the diagonal of the inducing rows' covariance.
	share float64

	weights *belief
	shift   float64 // as in [regressed]
	level   *LevelError
}

func (g gaussian) sparse(rows, inducing *data.Set) evidence {
	return &collapsed{gaussian: g, features: features{inducing: inducing}, rows: rows, tally: learningTally(rows), share: nugget}
}

// moments holds sums over the rows, each weighted by 1/Dᵢ, of the residuals r and the features.
type moments struct {
	Total, Residuals, Squares float64
	Features                  []float64
	// Rest holds the terms of −2F that do not depend on the weights.
	Rest float64
}

func (m *moments) add(other moments) {
	m.Total, m.Residuals, m.Squares, m.Rest = m.Total+other.Total, m.Residuals+other.Residuals, m.Squares+other.Squares, m.Rest+other.Rest
	floats.Add(m.Features, other.Features)
}

func (c *collapsed) value(ctx context.Context, p prior) (float64, error) {
	if err := c.reset(ctx, p, c.share); err != nil {
		return 0, err
	}
	c.weights = newBelief(c.inducing.Len())
	sums, err := c.sum(ctx)
	if err != nil {
		return 0, err
	}
	return c.conclude(ctx, sums)
}

// sum adds the rows to the weights' precision and shift, and returns their moments.
func (c *collapsed) sum(ctx context.Context) (moments, error) {
	repeats, _ := c.tally.term(c.rows, c.floor(c.prior.noise))
	sums := moments{Features: make([]float64, c.inducing.Len()), Rest: -2 * repeats}
	err := c.each(ctx, c.rows, func(b batch) error { return c.add(ctx, &sums, b) })
	return sums, err
}

// conclude solves for the weights once all rows have been added, and returns the bound.
func (c *collapsed) conclude(ctx context.Context, sums moments) (float64, error) {
	if err := c.weights.solve(ctx); err != nil {
		return 0, err
	}
	whitened := c.weights.root.Forward(c.weights.shift)
	misfit := sums.Squares - simd.Dot(whitened, whitened)
	if !c.fixed {
		const rounding = 1e-13
		along := c.weights.root.Forward(sums.Features)
		c.level = &LevelError{along, max(sums.Total-simd.Dot(along, along), rounding*sums.Total)}
		c.shift = (sums.Residuals - simd.Dot(along, whitened)) / c.level.Precision
		misfit -= c.shift * c.shift * c.level.Precision
		simd.AddScaled(whitened, along, -c.shift)
		c.weights.mean = c.weights.root.Backward(whitened)
	}
	return -(misfit + c.weights.root.LogDet() + sums.Rest) / 2, nil
}

func (c *collapsed) add(ctx context.Context, sums *moments, b batch) error {
	precisions, pulls := rowNoise(b.rows, c.floor(c.prior.noise)), c.residuals(b.rows)
	for i, noise := range precisions {
		r := pulls[i]
		precisions[i], pulls[i] = 1/noise, r/noise
		sums.Squares += r * r / noise
		sums.Rest += math.Log(2*math.Pi*noise) + b.unexplained[i]/noise
	}
	sums.Total, sums.Residuals = sums.Total+floats.Sum(precisions), sums.Residuals+floats.Sum(pulls)
	floats.Add(sums.Features, b.phi.VecMul(precisions))
	floats.Add(c.weights.shift, b.phi.VecMul(pulls))
	return c.addSquare(ctx, c.weights.precision, b.phi, precisions)
}

func (c *collapsed) gradient(ctx context.Context) ([]float64, error) {
	common := c.floor(c.prior.noise)
	_, byNoise := c.tally.term(c.rows, common)
	byKernel, err := c.features.gradient(ctx, c.rows, []*belief{c.weights}, func(b batch, _ int, means, variances []float64) (slopes, curvatures []float64) {
		slopes, curvatures = c.residuals(b.rows), rowNoise(b.rows, common)
		for i, noise := range curvatures {
			miss := slopes[i] - c.shift - means[i]
			slopes[i], curvatures[i] = miss/noise, 1/noise
			byNoise += ((miss*miss+variances[i])/noise - 1) / (2 * noise * b.rows.Weight(i))
		}
		return slopes, curvatures
	})
	return append(byKernel, byNoise), err
}
