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
func (t *training) chooseLambda(ctx context.Context, try func(ctx context.Context, lambda float64) (trial, error)) (trial, error) {
	const mostDecades, gain = 8, 1e-5
	standard, err := t.standardLambda()
	standard *= floats.Sum(t.weights) / float64(t.Len())
	best, at, step := trial{lambda: standard, score: math.Inf(1)}, 0.0, job.Steps(ctx, "choosing lambda", mostDecades+4)
	improves := func(by float64) bool {
		if err != nil || math.Abs(at+by) > mostDecades {
			return false
		}
		defer step()
		lambda := kernel.Tidy(standard * math.Pow(10, at+by))
		next, failure := try(job.Quiet(ctx), lambda)
		if _, stalled := errors.AsType[*model.ConvergenceError](failure); !stalled {
			err = failure
		}
		if failure != nil || !(next.score < best.score*(1-gain)) {
			return false
		}
		at, best = at+by, next
		best.lambda = lambda
		return true
	}
	for falling := improves(0); falling; {
		falling = improves(-1)
	}
	for rising := at == 0; rising; {
		rising = improves(1)
	}
	if !improves(0.5) {
		improves(-0.5)
	}
	return best, err
}
