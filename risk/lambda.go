package risk

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// standardLambda returns a tenth of the usual k(x, x).
func (t *training) standardLambda() (float64, error) {
	size, err := t.kernelSize()
	if err == nil && (math.IsInf(size, 0) || math.IsNaN(size)) {
		err = errTooLarge()
	}
	if !(size > 0) {
		size = 1
	}
	return kernel.Tidy(size / 10), err
}

// weightedLambda is the standard λ for rows of the mean weight.
func (t *training) weightedLambda() (float64, error) {
	standard, err := t.standardLambda()
	return standard * floats.Sum(t.weights) / float64(t.Len()), err
}

// measurements is the most columns that are taken to have units of their own. More are words or pixels.
const measurements = 200

// kernelSize returns the mean of k(x, x). For the linear kernel it is taken about the
// mean, and as if raw columns all had the finest one's unit, so that λ smothers none.
func (t *training) kernelSize() (float64, error) {
	if !t.isLinear() {
		diagonal, err := gram.Diagonal(t.kernel, t.Set)
		if err != nil {
			return 0, err
		}
		return stat.Mean(diagonal, t.weights), nil
	}
	size := kernel.Spread(t.Set, kernel.SquaredDistance)
	if !t.Prepared && t.X.Width() <= measurements {
		resolved, err := kernel.Rescale{Kernel: t.kernel}.Resolve(t.Set)
		if err != nil {
			return 0, err
		}
		rescale, _ := resolved.(kernel.Rescale)
		_, spread := t.X.Spreads(t.Weights)
		floats.Mul(spread, rescale.Factor)
		if finest := slices.Max(rescale.Factor); finest > 0 {
			size = min(size, floats.Dot(spread, spread)/(finest*finest))
		}
	}
	if size == 0 {
		return 0, data.Invalid("%s: a column's values are too small to square; write kernel=rescale(linear), or put standardize first", t.name)
	}
	return size, nil
}

// lambda returns the written λ, or else the standard one.
func (t *training) lambda(written *float64) (float64, error) {
	if written != nil {
		return *written, nil
	}
	return t.standardLambda()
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
	best, err := s.chooseLambda(ctx, s.tryRidge)
	clocks := s.Clocks()
	if _, linear := kernel.AsLinear(t.kernel); err != nil || linear || clocks == nil || s.Times != nil {
		return best.lambda, err
	}
	// New rows will lie beyond the last date, where leaving one out never looks.
	// So λ goes below the standard one only as far as that also helps to predict later rows from earlier ones.
	standard, err := s.weightedLambda()
	if err != nil || best.lambda >= standard {
		return best.lambda, err
	}
	dated := *s.Set
	dated.Groups, dated.Times = nil, s.X.Column(clocks[0])
	s = s.on(&dated)
	forward, err := s.chooseLambda(ctx, s.tryRidge)
	return max(best.lambda, min(forward.lambda, kernel.Tidy(standard))), err
}

func (t *training) tryRidge(ctx context.Context, lambda float64) (tried trial, err error) {
	if t.Groups == nil && t.Times == nil {
		tried.weights = t.weights
		tried.misses, err = t.leftOut(ctx, lambda)
	} else {
		tried, err = t.crossValidate(ctx, func(train *training) (*Regressor, error) { return train.ridge(ctx, lambda, nil) })
	}
	for k, target := range t.Target.All() {
		if spread := stat.PopStdDev(target.Values, t.weights); spread > 0 && err == nil {
			tried.score += tried.squares(k, spread, math.Inf(1))
		}
	}
	return tried, err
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
	standard, err := t.weightedLambda()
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
