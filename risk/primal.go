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
// Conjugate gradients solve them, preconditioned by the factored matrix itself
// where that is affordable, and else by its diagonal. In the first case they
// win back the digits that forming the matrix loses.
type primal struct {
	design
	lambda float64
	direct bool

	// precondition was made for the curvature builtFor, and has served for spent steps since.
	precondition linalg.Map
	factor       *linalg.Semidefinite
	builtFor     *curvature
	spent        int
}

func newPrimal(ctx context.Context, d design, lambda float64, outputs int) *primal {
	// Conjugate gradients take about as long as this many operations of a dense
	// product for each stored entry and output. Below a moment, nothing is gained by them.
	const iterative, moment = 3000, 1e10
	size := float64(d.parameters() * outputs)
	operations := (float64(d.rows) + size/3) * size * size
	fits := 3*linalg.SymmetricBytes(d.parameters()*outputs) < job.Memory(ctx)
	return &primal{design: d, lambda: lambda, direct: fits && operations < moment/float64(outputs)+iterative*float64(d.stored()*outputs)}
}

// penalised returns scale·theta, with 0 for the biases.
func (p *primal) penalised(theta []float64, scale float64) []float64 {
	scaled := floats.ScaleTo(make([]float64, len(theta)), scale, theta)
	for part := range slices.Chunk(scaled, p.parameters()) {
		clear(part[p.width():])
	}
	return scaled
}

func (p *primal) penalty(a, b point) float64 {
	return simd.Dot(p.penalised(a.theta, p.lambda), b.theta)
}

func (p *primal) terms(theta []float64) terms {
	w, bias := splitBias(theta, p.parameters(), p.width())
	t := p.features.terms(w)
	t.bias = bias
	return t
}

func (p *primal) residual(ctx context.Context, at point, slope []float64, h *curvature) ([]float64, float64, error) {
	rhs, err := p.gradient(ctx, slope)
	if err != nil {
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

// prepare makes a preconditioner, unless the last has so far cost fewer steps than a new one would.
func (p *primal) prepare(ctx context.Context, h *curvature) error {
	const parametersPerStep = 100
	if p.builtFor == h || (p.factor != nil && p.lambda > 0 && p.spent < p.parameters()*h.outputs()/parametersPerStep) {
		return nil
	}
	p.builtFor, p.spent = h, 0
	if p.direct {
		return p.prepareFactor(ctx, h)
	}
	return p.prepareDiagonal(ctx, h)
}

func (p *primal) prepareFactor(ctx context.Context, h *curvature) error {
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
	p.precondition = func(_ context.Context, r []float64) ([]float64, error) {
		return mapChunks(r, len(diagonal), func(part []float64) []float64 {
			return floats.DivTo(make([]float64, len(part)), part, diagonal)
		}), nil
	}
	return nil
}

// mostConjugateSteps bounds the work on one of Newton's steps.
const mostConjugateSteps = 2000

func (p *primal) step(ctx context.Context, rhs []float64, h *curvature, a aim) (point, float64, error) {
	systems := len(rhs) / (p.parameters() * h.outputs())
	c := linalg.Conjugate{
		Precondition: p.precondition, Systems: systems, Goal: a.goal / math.Sqrt(float64(systems)), Energy: true, Steps: mostConjugateSteps,
		Worthwhile: func(s linalg.Solution) bool { return a.report(ctx, s) },
		Apply: func(ctx context.Context, theta []float64) ([]float64, error) {
			scores, err := p.scores(ctx, theta)
			if err != nil {
				return nil, err
			}
			image, err := p.gradient(ctx, h.apply(scores))
			if err != nil {
				return nil, err
			}
			simd.AddScaled(image, p.penalised(theta, p.lambda), 1)
			return image, nil
		},
	}
	s, err := c.Solve(ctx, rhs)
	if err != nil && !errors.Is(err, linalg.ErrIndefinite) { // which here is only rounding
		return point{}, 0, err
	}
	p.spent += s.Steps
	scores, err := p.scores(ctx, s.X)
	return point{s.X, scores}, s.Residual, err
}

// leftOut divides each error by 1 − hᵢ, where the leverage hᵢ is wᵢ·xᵢ·(Xᵀ·W·X + λ)⁻¹·xᵢ.
func (p *primal) leftOut(ctx context.Context, at point, s squares) ([]float64, error) {
	const alone = 1e-10 // a row with less than this left decides its own prediction
	if !p.direct {
		return nil, errNoClosedForm()
	}
	misses := s.errors(at.scores)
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
