package risk

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// Huber is regression that wild targets cannot pull far (Huber 1964). The loss
// of an error r is r²/2 up to δ, and δ·|r| − δ²/2 beyond. The package comment describes its settings.
type Huber struct {
	// Lambda defaults to the value that cross-validation on a sample finds best, by a score that outliers cannot sway.
	Lambda *float64 `json:"lambda,omitempty"`
	// Delta is δ, in the target's units. It defaults to 1.345 robust standard deviations of
	// the held-out errors, which loses 5% of the efficiency on normal noise.
	Delta     float64       `json:"delta,omitempty"`
	Intercept *bool         `json:"intercept,omitempty"`
	Kernel    kernel.Kernel `json:"kernel,omitempty"`
	Rank      int           `json:"rank,omitempty"`
	Tol       float64       `json:"tol,omitempty"`
	Seed      uint64        `json:"seed,omitempty"`
}

// Task implements [model.Estimator].
func (Huber) Task() model.Task { return model.Regression }

// Train implements [model.Estimator].
func (h Huber) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(h.Fit(ctx, d))
}

// Fit fits the regression to d.
func (h Huber) Fit(ctx context.Context, d *data.Set) (*Regressor, error) {
	if !(h.Delta >= 0) || math.IsInf(h.Delta, 1) {
		return nil, data.Invalid("huber: delta is %v; it must be a finite number above 0", h.Delta)
	}
	d, err := d.ForTraining(true)
	if err != nil {
		return nil, err
	}
	t, err := newRegression(d, options{"huber", h.Lambda, h.Intercept, h.Kernel, h.Rank, h.Tol, h.Seed})
	if err != nil {
		return nil, err
	}
	if h.Lambda == nil || h.Delta == 0 {
		if h, err = h.withDefaults(ctx, t); err != nil {
			return nil, err
		}
	}
	return t.huber(ctx, *h.Lambda, h.Delta, func() model.Estimator {
		h.Kernel, h.Rank = t.kernel, t.rank
		return h
	})
}

func (t *training) huber(ctx context.Context, lambda, delta float64, settings func() model.Estimator) (*Regressor, error) {
	u := t.robustUnit()
	loss := newSeparable(huberLoss(delta/u.Scale), u.append(nil, t.Target.Values), t.weights)
	loss.relative = true
	return regressor(t.fit(ctx, problem{loss: loss, lambda: lambda, outputs: 1, coupled: 1, reach: 1}, []unit{u}, settings))
}

// robustUnit measures the target from its median, in robust standard deviations.
func (t *training) robustUnit() unit {
	u := unit{Scale: 1}
	if t.intercept {
		u.Origin = median(t.Target.Values, t.weights)
	}
	u.Scale = cmp.Or(deviation(u.append(nil, t.Target.Values), t.weights), 1)
	return u
}

// huberLoss is δ.
type huberLoss float64

func (l huberLoss) At(y, score float64) (value, slope, curvature float64) {
	delta, miss := float64(l), score-y
	if math.Abs(miss) <= delta {
		return miss * miss / 2, miss, 1
	}
	return delta * (math.Abs(miss) - delta/2), math.Copysign(delta, miss), 0
}

// withDefaults cross-validates on a sample: once to learn the size of the errors, and then to choose λ.
func (h Huber) withDefaults(ctx context.Context, t *training) (Huber, error) {
	const (
		rows      = 1000
		efficient = 1.345
		// outlying is the number of robust standard deviations at which an error counts no further.
		outlying = 6
	)
	lambda, err := t.lambda(h.Lambda)
	spread := t.robustUnit().Scale
	delta := func() float64 { return cmp.Or(h.Delta, kernel.Tidy(efficient*spread)) }
	if err != nil || t.Len() < fewestRows {
		h.Lambda, h.Delta = &lambda, delta()
		return h, err
	}
	s, err := t.sample(ctx, rows)
	if err != nil {
		return h, err
	}
	s.tol = max(s.tol, 1e-4)
	try := func(ctx context.Context, lambda float64) (trial, error) {
		tried, err := s.crossValidate(ctx, func(train *training) (*Regressor, error) { return train.huber(ctx, lambda, delta(), nil) })
		tried.lambda, tried.score = lambda, tried.squares(0, spread, outlying)
		return tried, err
	}
	least := 1e-6 * spread
	spread /= 2
	best, err := try(job.Quiet(ctx), lambda)
	if spread = max(least, deviation(best.misses, best.weights)); err == nil && h.Lambda == nil {
		best, err = s.chooseLambda(ctx, try)
		spread = max(least, deviation(best.misses, best.weights))
	}
	h.Lambda, h.Delta = &best.lambda, delta()
	return h, err
}

func median(x, weights []float64) float64 {
	x, weights = slices.Clone(x), slices.Clone(weights)
	stat.SortWeighted(x, weights)
	return stat.Quantile(0.5, stat.Empirical, x, weights)
}

// deviation estimates the standard deviation of errors about 0 from the median size of those that are not 0.
func deviation(misses, weights []float64) float64 {
	const normal = 1.4826
	var sizes, counted []float64
	for i, miss := range misses {
		if miss != 0 {
			sizes, counted = append(sizes, math.Abs(miss)), append(counted, weights[i])
		}
	}
	if sizes == nil {
		return 0
	}
	return normal * median(sizes, counted)
}
