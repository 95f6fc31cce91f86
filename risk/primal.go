package risk

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
)

// A primal space has a weight per feature. Newton's equations are
//
//	(Xᵀ·H·X + λ)·step = −gradient.
//
// Conjugate gradients solve them, preconditioned by the matrix's diagonal or by a factor from an
// earlier step. Where that would take longer than factoring the matrix anew, they turn to that.
// They then win back the digits that forming a nearly singular matrix loses.
type primal struct {
	design
	lambda float64
	// factorSteps is the number of steps of conjugate gradients that take as long as factoring.
	factorSteps float64
	// mayFactor says that factoring is affordable, and direct that it has been chosen.
	mayFactor, direct bool

	// precondition was made for the curvature builtFor, and has served for spent steps since.
	precondition linalg.Map
	factor       *linalg.Semidefinite
	builtFor     *curvature
	spent        int
	// scores is room for those of a step.
	scores []float64
}

// These were measured on two cores with AVX-512, in operations of a dense product.
const (
	// stepOperations take as long as a step of conjugate gradients does for each entry and output.
	stepOperations = 30
	// A factor is affordable within a moment and the time of mostFactorSteps. It is always worth an instant.
	instant, moment, mostFactorSteps = 1e7, 1e10, 100
	// Conjugate gradients take at least fewSteps for one of Newton's. Least squares needs
	// only one factor, and gets more digits from it, so that is worth leastSquaresSteps.
	fewSteps, leastSquaresSteps = 6, 200
)

func newPrimal(ctx context.Context, d design, p problem) *primal {
	size := float64(d.parameters() * p.coupled)
	operations, step := (float64(d.rows)+size/3)*size*size, stepOperations*float64((d.cost()+4*d.rows)*p.coupled)
	s := &primal{design: d, lambda: p.lambda, factorSteps: operations / step, scores: make([]float64, p.outputs*d.rows)}
	s.mayFactor = 3*linalg.SymmetricBytes(int(size)) < job.Memory(ctx) && operations < moment/float64(p.coupled)+mostFactorSteps*step
	cheap := operations < instant || s.factorSteps < fewSteps || (p.quadratic() && s.factorSteps < leastSquaresSteps)
	s.direct = s.mayFactor && (cheap || p.lambda == 0)
	return s
}

// penalised returns scale·theta, with 0 for the biases.
func (p *primal) penalised(theta []float64, scale float64) []float64 {
	scaled := floats.ScaleTo(make([]float64, len(theta)), scale, theta)
	for part := range slices.Chunk(scaled, p.parameters()) {
		clear(part[p.width():])
	}
	return scaled
}

func (p *primal) penalty(a, b point) (sum float64) {
	for first := 0; first < len(a.theta); first += p.parameters() {
		sum += simd.Dot(a.theta[first:][:p.width()], b.theta[first:])
	}
	return p.lambda * sum
}

func (p *primal) terms(theta []float64) terms {
	w, bias := splitBias(theta, p.parameters(), p.width())
	t := p.features.terms(w)
	t.bias = bias
	return t
}

func (p *primal) residual(ctx context.Context, at point, slope []float64, h *curvature) ([]float64, float64, error) {
	rhs := make([]float64, len(at.theta))
	if err := p.multiply(ctx, nil, slope, nil, rhs); err != nil {
		return nil, 0, err
	}
	floats.Add(rhs, p.penalised(at.theta, p.lambda))
	floats.Scale(-1, rhs)
	if err := p.prepare(ctx, h); err != nil {
		return nil, 0, err
	}
	z, err := p.precondition(ctx, rhs)
	return rhs, math.Sqrt(max(0, simd.Dot(rhs, z))), err
}

// prepare makes a preconditioner, unless the last is likely to cost fewer steps than a new one would.
func (p *primal) prepare(ctx context.Context, h *curvature) error {
	const diagonalSteps = 8
	switch {
	case p.builtFor == h:
		return nil
	case p.direct && (p.factor == nil || p.lambda == 0 || p.factorSteps < fewSteps):
		return p.prepareFactor(ctx, h)
	case !p.direct && (p.builtFor == nil || p.spent > diagonalSteps):
		return p.prepareDiagonal(ctx, h)
	}
	return nil
}

func (p *primal) prepareFactor(ctx context.Context, h *curvature) error {
	p.builtFor, p.direct = h, true
	normal, err := p.normal(ctx, h)
	if err != nil {
		return err
	}
	return p.factorNormal(ctx, normal)
}

// factorNormal adds the penalty to Xᵀ·H·X, and factors that in place.
func (p *primal) factorNormal(ctx context.Context, normal *linalg.Symmetric) (err error) {
	size, _ := normal.Dims()
	counted := p.penalised(slices.Repeat([]float64{1}, size), 1)
	normal.AddDiagonal(p.penalised(counted, p.lambda))
	p.factor, err = normal.Semidefinite(ctx, counted)
	if _, overflowed := errors.AsType[*linalg.PivotError](err); overflowed {
		return errTooLarge()
	}
	p.precondition = func(_ context.Context, r []float64) ([]float64, error) {
		return mapChunks(r, size, p.factor.Solve), nil
	}
	return err
}

func errTooLarge() error {
	return data.Invalid("the columns or weights are too large to multiply; scale them (put standardize before the model)")
}

func (p *primal) prepareDiagonal(ctx context.Context, h *curvature) error {
	p.builtFor, p.spent = h, 0
	diagonal, err := p.normalDiagonal(ctx, h)
	if err != nil {
		return err
	}
	if !simd.Finite(diagonal) {
		return errTooLarge()
	}
	// Without a penalty, only equal entries keep the steps to the shortest solution.
	mean := max(floats.Sum(diagonal)/float64(len(diagonal)), 1e-200)
	for j := range diagonal {
		if diagonal[j] += p.lambda; p.lambda == 0 {
			diagonal[j] = mean
		}
	}
	z := make([]float64, len(p.scores)/p.rows*p.parameters())
	p.precondition = func(_ context.Context, r []float64) ([]float64, error) {
		copy(z, r)
		for part := range slices.Chunk(z, len(diagonal)) {
			floats.Div(part, diagonal)
		}
		return z, nil
	}
	return nil
}

// mostConjugateSteps bounds the work on one of Newton's steps.
const mostConjugateSteps = 2000

func (p *primal) step(ctx context.Context, rhs []float64, h *curvature, a aim) (point, float64, error) {
	s, err := p.solve(ctx, rhs, h, a)
	if err != nil && !errors.Is(err, linalg.ErrIndefinite) { // which here is only rounding
		return point{}, 0, err
	}
	p.spent += s.Steps
	return point{s.X, p.scores}, s.Residual, p.multiply(ctx, s.X, p.scores, nil, nil)
}

func (p *primal) solve(ctx context.Context, rhs []float64, h *curvature, a aim) (linalg.Solution, error) {
	fresh := p.direct && p.builtFor == h
	if fresh && p.factor.Regular() {
		x, err := p.precondition(ctx, rhs)
		return linalg.Solution{X: x}, err
	}
	c, first, mayGiveUp := p.equations(h, len(rhs)), 0.0, p.mayFactor && !fresh
	c.Goal = a.goal / math.Sqrt(float64(c.Systems))
	c.Worthwhile = func(s linalg.Solution) bool {
		first = max(first, s.Residual)
		return a.report(ctx, s) && (!mayGiveUp || onTime(s, first, c.Goal, p.factorSteps))
	}
	s, err := c.Solve(ctx, rhs)
	if !mayGiveUp || ctx.Err() != nil || (err == nil && s.Residual <= c.Goal) {
		return s, err
	}
	if err := p.prepareFactor(ctx, h); err != nil {
		return s, err
	}
	return p.solve(ctx, rhs, h, a)
}

// equations returns Xᵀ·H·X + λ and its preconditioner, for vectors of the given length.
func (p *primal) equations(h *curvature, length int) linalg.Conjugate {
	image, size := make([]float64, length), p.parameters()
	return linalg.Conjugate{
		Precondition: p.precondition, Systems: length / (size * h.outputs()), Energy: true, Steps: mostConjugateSteps,
		Apply: func(ctx context.Context, theta []float64) ([]float64, error) {
			err := p.multiply(ctx, theta, p.scores, h, image)
			for first := 0; first < length; first += size {
				simd.AddScaled(image[first:], theta[first:][:p.width()], p.lambda)
			}
			return image, err
		},
	}
}

// leftOut divides each error by 1 − hᵢ, where the leverage hᵢ is wᵢ·xᵢ·(Xᵀ·W·X + λ)⁻¹·xᵢ.
func (p *primal) leftOut(ctx context.Context, at point, s squares) ([]float64, error) {
	const alone = 1e-10 // a row with less than this left decides its own prediction
	if !p.mayFactor {
		return nil, errNoClosedForm()
	}
	if p.factor == nil {
		if err := p.prepareFactor(ctx, s.h); err != nil {
			return nil, err
		}
	}
	misses := floats.SubTo(make([]float64, len(s.y)), at.scores, s.y)
	return misses, p.eachBand(ctx, func(band *linalg.Dense, first int) error {
		band.Scale(s.h.root[first:], nil)
		leverages, err := p.factor.Forms(ctx, band)
		for part := range slices.Chunk(misses, p.rows) {
			for i, leverage := range leverages {
				if part[first+i] /= leverage - 1; 1-leverage < alone {
					part[first+i] = math.Inf(1)
				}
			}
		}
		return err
	})
}
