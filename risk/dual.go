package risk

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// A dual space has a coefficient α per row, and λ > 0. With g = slope + λ·α
// and H = S·Sᵀ, Newton's step is S·u, where
//
//	(Sᵀ·K·S + λ)·u + Sᵀ·1·(step of the bias) = −S⁺·g.
//
// With an intercept the coefficients sum to 0, so u is orthogonal to Sᵀ·1.
// Conjugate gradients solve for u in that subspace.
type dual struct {
	// rows are the originals as kernel, which has no embedding, takes them.
	originals, rows *data.Set
	kernel          kernel.Kernel
	lambda          float64
	intercept       bool

	basis *gram.Basis
	// matrix is K, where it is worth keeping.
	matrix *linalg.Symmetric
	// fused computes K anew for each product with one vector, where it is not kept.
	fused *gram.Matrix
	// sparse, if set, are features that give K exactly.
	sparse features
	// nugget is what the sums that serve several vectors leave out of K's diagonal.
	nugget []float64
	// near approximates K, and unexplained is the diagonal of what it leaves out.
	// Without it, Sᵀ·K·S + λ itself is factored, in room.
	near        features
	unexplained []float64
	room        *linalg.Symmetric
	// Should near serve badly, mayFactor says that there is the memory to do
	// without it, and mayQuit that the fit can turn to landmarks after errSlow.
	mayFactor, mayQuit bool
	// factorSteps is the number of steps of conjugate gradients that take as long as factoring.
	factorSteps float64

	precondition linalg.Map
	factor       *linalg.Cholesky
	builtFor     *curvature
}

func (d *dual) parameters() int { return d.rows.Len() + 1 }

func (d *dual) terms(theta []float64) terms {
	alpha, bias := splitBias(theta, d.parameters(), d.rows.Len())
	return terms{d.originals, alpha, bias}
}

func (d *dual) penalty(a, b point) (sum float64) {
	n, f := d.rows.Len(), make([]float64, d.rows.Len())
	for k := range len(b.scores) / n {
		copy(f, b.scores[k*n:])
		floats.AddConst(-b.theta[k*(n+1)+n], f)
		sum += simd.Dot(f, a.theta[k*(n+1):])
	}
	return d.lambda * sum
}

// residual includes the part along Sᵀ·1, which is the gradient in the bias.
func (d *dual) residual(ctx context.Context, at point, slope []float64, h *curvature) ([]float64, float64, error) {
	g := d.terms(at.theta).coefficients
	floats.Scale(-d.lambda, g)
	floats.Sub(g, slope)
	rhs := h.divide(g)
	return rhs, norm(rhs), ctx.Err()
}

// product returns K·α, within tolerance.
func (d *dual) product(ctx context.Context, alpha []float64, tolerance float64) ([]float64, error) {
	switch {
	case d.matrix != nil:
		return linalg.MulVecs(ctx, d.matrix, alpha)
	case d.sparse != nil:
		x, scores := design{features: d.sparse, rows: d.rows.Len()}, make([]float64, len(alpha))
		w := make([]float64, len(alpha)/x.rows*x.width())
		return scores, cmp.Or(x.multiply(ctx, nil, alpha, nil, w), x.multiply(ctx, w, scores, nil, nil))
	case d.fused != nil:
		return d.fused.MulVec(ctx, alpha, tolerance)
	}
	scores, err := kernelSums(ctx, d.kernel, d.rows, alpha, d.rows, tolerance)
	for at := range scores {
		scores[at] += d.nugget[at%len(d.nugget)] * alpha[at]
	}
	return scores, err
}

func (d *dual) step(ctx context.Context, rhs []float64, h *curvature, a aim) (point, float64, error) {
	level, err := d.newLevel(ctx, h)
	if err != nil {
		return point{}, 0, err
	}
	s, err := d.solve(ctx, level.remove(slices.Clone(rhs)), level, a)
	if errors.Is(err, linalg.ErrIndefinite) {
		return point{}, 0, data.Invalid("the kernel's matrix is not positive semidefinite, which this model needs; choose another kernel")
	}
	if err != nil {
		return point{}, 0, err
	}
	alpha := h.spread(s.X)
	scores, err := d.product(ctx, alpha, 0)
	if err != nil {
		return point{}, 0, err
	}
	bias := level.fit(floats.SubTo(rhs, rhs, h.gather(slices.Clone(scores))))
	addBias(scores, bias)
	return point{joinBias(alpha, bias), scores}, s.Residual, nil
}

const (
	// productError is the error allowed in a product of conjugate gradients, relative to λ·u, which often
	// lets it be in float32. Newton's next step removes what that leaves, so one step aims only for productReach.
	productError = 0.03
	productReach = 3e-4
	// rowsPerStep gives the steps that take as long as factoring, where each computes or reads all of K.
	rowsPerStep = 60
	// patience is the number of steps beyond which a fit that cannot factor had better use landmarks.
	patience = 500
)

var errSlow = errors.New("conjugate gradients are too slow")

// solve finds u. It turns to the factored matrix if conjugate gradients look set to take longer than making that.
func (d *dual) solve(ctx context.Context, rhs []float64, level *level, a aim) (linalg.Solution, error) {
	if err := d.prepare(ctx, level.h); err != nil {
		return linalg.Solution{}, err
	}
	c := d.equations(level)
	c.Systems = len(rhs) / len(level.h.root)
	share := 1 / math.Sqrt(float64(c.Systems))
	first, affordable, mayGiveUp := norm(rhs)*share, float64(patience), d.near != nil && (d.mayFactor || d.mayQuit)
	if d.mayFactor {
		affordable = min(d.factorSteps, mostConjugateSteps)
	}
	if c.Goal = a.goal * share; d.matrix == nil && d.sparse == nil && d.near != nil {
		c.Goal = max(c.Goal, productReach*first)
	}
	c.Worthwhile = func(s linalg.Solution) bool {
		return a.report(ctx, s) && (!mayGiveUp || onTime(s, first, a.goal*share, affordable))
	}
	s, err := c.Solve(ctx, rhs)
	switch {
	case !mayGiveUp || err != nil || s.Residual <= c.Goal:
		return s, err
	case !d.mayFactor:
		return s, errSlow
	}
	d.near, d.builtFor, d.precondition = nil, nil, nil
	return d.solve(ctx, rhs, level, a)
}

// equations returns Sᵀ·K·S + λ and its preconditioner, on the subspace of u.
func (d *dual) equations(level *level) linalg.Conjugate {
	h := level.h
	size := norm(h.root) / math.Sqrt(float64(h.outputs())) // of Sᵀ·e, for errors e of size 1
	var alpha []float64
	return linalg.Conjugate{
		Steps: mostConjugateSteps,
		Apply: func(ctx context.Context, u []float64) ([]float64, error) {
			alpha = h.spread(append(alpha[:0], u...))
			scores, err := d.product(ctx, alpha, productError*d.lambda*norm(u)/size)
			if err != nil {
				return nil, err
			}
			image := h.gather(scores)
			simd.AddScaled(image, u, d.lambda)
			return level.remove(image), nil
		},
		Precondition: func(ctx context.Context, r []float64) ([]float64, error) {
			z, err := d.precondition(ctx, r)
			if err != nil {
				return nil, err
			}
			return level.remove(z), nil
		},
	}
}

func (d *dual) prepare(ctx context.Context, h *curvature) (err error) {
	switch {
	case d.builtFor == h:
	case d.near == nil:
		err = d.prepareFactor(ctx, h)
	default:
		err = d.prepareLowRank(ctx, h)
	}
	d.builtFor = h
	return err
}

func (d *dual) prepareFactor(ctx context.Context, h *curvature) (err error) {
	if d.room == nil {
		d.room = linalg.NewSymmetric(d.rows.Len())
	}
	if d.matrix != nil {
		d.room.Copy(d.matrix)
	} else if err := d.basis.Fill(ctx, d.room); err != nil {
		return err
	}
	d.room.Scale(h.root)
	d.room.Shift(d.lambda)
	d.factor, err = d.room.Cholesky(ctx)
	d.precondition = func(_ context.Context, r []float64) ([]float64, error) {
		return mapChunks(r, d.rows.Len(), d.factor.Solve), nil
	}
	return gram.ExplainPivot(err, d.rows)
}

// prepareLowRank inverts σ + Sᵀ·F·Fᵀ·S, up to a factor, by the identity of
// Sherman, Morrison and Woodbury. σ is λ plus the mean of what F leaves out.
func (d *dual) prepareLowRank(ctx context.Context, h *curvature) error {
	f := design{features: d.near, rows: d.rows.Len()}
	normal, err := f.normal(ctx, h)
	if err != nil {
		return err
	}
	missed := floats.Sum(mapChunks(h.diagonal(), f.rows, func(w []float64) []float64 { return []float64{simd.Dot(w, d.unexplained)} }))
	normal.Shift(d.lambda + missed/float64(len(h.root)))
	inner, err := normal.Cholesky(ctx)
	if err != nil {
		return errors.Join(ctx.Err(), errTooLarge())
	}
	var scores []float64
	d.precondition = func(ctx context.Context, r []float64) ([]float64, error) {
		scores = h.spread(append(scores[:0], r...))
		w := make([]float64, len(r)/f.rows*f.width())
		if err := f.multiply(ctx, nil, scores, nil, w); err != nil {
			return nil, err
		}
		err := f.multiply(ctx, mapChunks(w, inner.Len(), inner.Solve), scores, nil, nil)
		return floats.SubTo(scores, r, h.gather(scores)), err
	}
	return nil
}

// leftOut is αᵢ/(wᵢ·Pᵢᵢ), where P inverts Sᵀ·K·S + λ on the subspace of u (Cawley and Talbot 2004).
func (d *dual) leftOut(ctx context.Context, at point, s squares) ([]float64, error) {
	if !d.mayFactor {
		return nil, errNoClosedForm()
	}
	if d.near != nil || d.builtFor == nil {
		if err := d.prepareFactor(ctx, s.h); err != nil {
			return nil, err
		}
	}
	along := d.factor.Solve(s.h.root)
	inverse, err := d.factor.Inverse(ctx)
	if d.builtFor = nil; err != nil {
		return nil, err
	}
	diagonal, total := inverse.Diagonal(), simd.Dot(along, s.h.root)
	for i := 0; d.intercept && i < len(diagonal); i++ {
		diagonal[i] -= along[i] * along[i] / total
	}
	floats.Mul(diagonal, s.h.diagonal())
	return mapChunks(d.terms(at.theta).coefficients, len(diagonal), func(alpha []float64) []float64 {
		return floats.DivTo(alpha, alpha, diagonal)
	}), nil
}
