package gp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
)

// A variational is the bound of sparse classification, Σ E[log p(yᵢ | fᵢ)] − KL(q ‖ prior), for
// normal beliefs q about the weights (Hensman, Matthews and Ghahramani 2015). With more than
// two classes, each has an output that sets it against the rest.
//
// Natural-gradient steps on all rows raise it, a pass each (Khan and Lin 2017).
type variational struct {
	categorical
	features
	rows *data.Set
	// share raises the diagonal of the inducing rows' covariance.
	share   float64
	beliefs []*belief
	spread  block
}

func (c categorical) sparse(rows, inducing *data.Set) evidence {
	return &variational{categorical: c, features: features{inducing: inducing}, rows: rows, share: nugget}
}

func (v *variational) priorBeliefs() []*belief {
	beliefs := make([]*belief, v.outputs())
	for k := range beliefs {
		beliefs[k] = newBelief(v.inducing.Len())
	}
	return beliefs
}

// value starts from the last beliefs. It halves its steps where they overshoot.
func (v *variational) value(ctx context.Context, p prior) (float64, error) {
	const mostPasses, shortest = 1000, 1e-3
	if err := v.reset(ctx, p, v.share); err != nil {
		return 0, err
	}
	if v.beliefs == nil {
		v.beliefs = v.priorBeliefs()
	}
	bound, goals, err := v.pass(ctx, v.beliefs)
	for pass, length := 0, 1.0; err == nil && pass < mostPasses; pass++ {
		job.Progress(ctx, "training", 1-math.Pow(0.9, float64(pass)))
		trial := blend(v.beliefs, goals, length)
		higher, next, err := v.pass(ctx, trial)
		if err != nil {
			return 0, err
		}
		settled := math.Abs(higher-bound) < length*roughTolerance(v.rows.Len())/50 || length < shortest
		if higher > bound {
			v.beliefs, bound, goals, length = trial, higher, next, min(1, 1.2*length)
		} else {
			length /= 2
		}
		if settled {
			return bound, nil
		}
	}
	if err != nil {
		return 0, err
	}
	return 0, data.Invalid("the variational bound was still rising after %d passes; lower the kernel's factor", mostPasses)
}

// blend returns the beliefs that lie a share of the way to the goals.
func blend(beliefs, goals []*belief, length float64) []*belief {
	blended := make([]*belief, len(beliefs))
	for k, from := range beliefs {
		b := &belief{precision: from.precision.Clone(), shift: slices.Clone(from.shift)}
		b.precision.Add(from.precision, -length)
		b.precision.Add(goals[k].precision, length)
		floats.Scale(1-length, b.shift)
		floats.AddScaled(b.shift, length, goals[k].shift)
		blended[k] = b
	}
	return blended
}

// pass returns the bound at some beliefs, and where a whole step from them leads:
// to the precision I + Φᵀ·Λ·Φ and the shift Φᵀ·(g + Λ·f).
func (v *variational) pass(ctx context.Context, beliefs []*belief) (bound float64, goals []*belief, err error) {
	for _, b := range beliefs {
		divergence, err := b.divergence(ctx)
		if err != nil {
			return 0, nil, err
		}
		bound -= divergence
	}
	goals = v.priorBeliefs()
	err = v.each(job.WithProgress(ctx, nil), v.rows, func(b batch) error {
		for k, goal := range goals {
			variances, err := v.variances(ctx, b, beliefs[k].root)
			if err != nil {
				return err
			}
			means := b.phi.MulVec(beliefs[k].mean)
			fit, slopes, curvatures := v.expect(b.rows, k, means, variances)
			bound += fit
			floats.Add(slopes, floats.MulTo(means, means, curvatures))
			floats.Add(goal.shift, b.phi.VecMul(slopes))
			if err := v.addSquare(ctx, goal.precision, b.phi, curvatures); err != nil {
				return err
			}
		}
		return nil
	})
	return bound, goals, err
}

// variances returns those of an output whose weights' precision has the given factor.
func (v *variational) variances(ctx context.Context, b batch, root *linalg.Cholesky) ([]float64, error) {
	solved := v.spread.of(b.phi.Dims())
	solved.Copy(b.phi)
	err := root.ForwardRows(ctx, solved)
	variances := solved.RowDots(solved)
	floats.Add(variances, b.unexplained)
	return variances, err
}

// divergence solves for the mean, and returns the Kullback-Leibler divergence from the prior.
func (b *belief) divergence(ctx context.Context) (float64, error) {
	if err := b.solve(ctx); err != nil {
		return 0, err
	}
	covariance, err := b.covariance(ctx)
	if err != nil {
		return 0, err
	}
	return (floats.Sum(covariance.Diagonal()) + simd.Dot(b.mean, b.mean) - float64(len(b.mean)) + b.root.LogDet()) / 2, nil
}

// expect returns one output's expected log likelihood, with the results of a [site].
func (v *variational) expect(rows *data.Set, output int, means, variances []float64) (fit float64, slopes, curvatures []float64) {
	const grain = 128
	positive := float64(output + v.classes - v.outputs())
	slopes, curvatures = make([]float64, len(means)), make([]float64, len(means))
	fit = par.Sum(len(means), grain, func(from, to int) (sum float64) {
		for i := from; i < to; i++ {
			sign, w := -1.0, rows.Weight(i)
			if rows.Target.Values[i] == positive {
				sign = 1
			}
			loss, wrong, density := expectLogistic(-sign*(v.offset+means[i]), variances[i])
			sum, slopes[i], curvatures[i] = sum-w*loss, w*sign*wrong, w*density
		}
		return sum
	})
	return fit, slopes, curvatures
}

func (v *variational) gradient(ctx context.Context) ([]float64, error) {
	byKernel, err := v.features.gradient(ctx, v.rows, v.beliefs, func(b batch, output int, means, variances []float64) (slopes, curvatures []float64) {
		_, slopes, curvatures = v.expect(b.rows, output, means, variances)
		return slopes, curvatures
	})
	return append(byKernel, 0), err
}
