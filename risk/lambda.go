package risk

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

func errNoClosedForm() error {
	return data.Invalid("ridge: leaving one out needs the factored matrix, which is too large here; allow more memory, give a rank, or cross-validate")
}

// leftOut returns ridge's leave-one-out errors, for one target after another.
func (t *training) leftOut(ctx context.Context, lambda float64) ([]float64, error) {
	p, units, err := t.leastSquares(lambda)
	if err != nil {
		return nil, err
	}
	n, failure, err := t.solve(ctx, p)
	if err != nil {
		return nil, err
	}
	if failure != "" {
		return nil, t.stalled(failure, Solution{})
	}
	loss, _ := p.loss.(squares)
	misses, err := n.leftOut(ctx, n.at, loss)
	for k := 0; err == nil && k < len(units); k++ {
		floats.Scale(units[k].Scale, misses[k*t.Len():][:t.Len()])
	}
	return misses, err
}

// A trial is a λ and how it did on held-out rows.
type trial struct {
	lambda float64
	// misses has the errors of one target after another, and weights those of their rows.
	misses, weights []float64
	// score is lower for a better λ.
	score float64
}

// ridgeLambda returns the λ with the least squared error on held-out rows, summed over the targets as a share of their variance.
func (t *training) ridgeLambda(ctx context.Context) (float64, error) {
	const rows = 2000 // a try then takes about 50 ms
	if t.Len() < fewestRows {
		return t.standardLambda()
	}
	s, err := t.sample(ctx, rows)
	if err != nil {
		return 0, err
	}
	best, err := s.chooseLambda(ctx, func(ctx context.Context, lambda float64) (tried trial, err error) {
		if s.Groups == nil && s.Times == nil {
			tried.weights = s.weights
			tried.misses, err = s.leftOut(ctx, lambda)
		} else {
			tried, err = s.crossValidate(ctx, func(train *training) (*Regressor, error) { return train.ridge(ctx, lambda, nil) })
		}
		for k, target := range s.Target.All() {
			if spread := stat.PopStdDev(target.Values, s.weights); spread > 0 && err == nil {
				tried.score += tried.squares(k, spread, math.Inf(1))
			}
		}
		return tried, err
	})
	return best.lambda, err
}

// squares returns the weighted sum of target k's squared errors, in units of scale and cut off at limit units.
func (t trial) squares(k int, scale, limit float64) (sum float64) {
	for i, w := range t.weights {
		miss := min(math.Abs(t.misses[k*len(t.weights)+i])/scale, limit)
		sum += w * miss * miss
	}
	return sum
}

// fewestRows is the least number of rows among which holding some out tells anything.
const fewestRows = 3

// chooseLambda walks from the standard λ by decades for as long as that helps, and then tries half a decade each way.
//
// A tiny λ gives huge coefficients that cancel only among the rows, so that the fit
// is wild just beyond them. Each decade below the first must therefore gain its price.
func (t *training) chooseLambda(ctx context.Context, try func(ctx context.Context, lambda float64) (trial, error)) (trial, error) {
	const mostDecades, gain, price = 8, 1e-5, 0.005
	standard, err := t.standardLambda()
	standard *= floats.Sum(t.weights) / float64(t.Len())
	best, bestAt, step := trial{lambda: standard, score: math.Inf(1)}, 0.0, job.Steps(ctx, "choosing lambda", mostDecades+4)
	score := func(at float64) float64 {
		if err != nil || math.Abs(at) > mostDecades {
			return math.Inf(1)
		}
		defer step()
		lambda := kernel.Tidy(standard * math.Pow(10, at))
		next, failure := try(job.Quiet(ctx), lambda)
		if _, stalled := errors.AsType[*model.ConvergenceError](failure); !stalled {
			err = failure
		}
		if failure != nil {
			return math.Inf(1)
		}
		if charged := next.score * (1 + price*max(0, -at-1)); charged < best.score*(1-gain) {
			best, bestAt = trial{lambda, next.misses, next.weights, charged}, at
		}
		return next.score
	}
	first := score(0)
	for _, by := range []float64{-1, 1} {
		for at, last := by, first; by < 0 || bestAt >= 0; at += by {
			next := score(at)
			if !(next < last*(1-gain)) {
				break
			}
			last = next
		}
	}
	whole := bestAt
	if score(whole + 0.5); bestAt == whole {
		score(whole - 0.5)
	}
	return best, err
}
