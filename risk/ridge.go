package risk

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// Ridge is least squares with a penalty: without an intercept or weights, its
// coefficients solve (K + λI)·α = y. It takes several targets ([data.Target.More])
// at little more than the cost of one. The package comment describes its settings.
type Ridge struct {
	// Lambda defaults to the value with the least leave-one-out error, on a sample where
	// the data is large. Rows with groups or times are held out by those instead.
	// A [data.Target.Wild] value is an error unless Lambda is set.
	Lambda    *float64      `json:"lambda,omitempty"`
	Intercept *bool         `json:"intercept,omitempty"`
	Kernel    kernel.Kernel `json:"kernel,omitempty"`
	Rank      int           `json:"rank,omitempty"`
	Tol       float64       `json:"tol,omitempty"`
	Seed      uint64        `json:"seed,omitempty"`
}

// Task implements [model.Estimator].
func (Ridge) Task() model.Task { return model.Regression }

// Train implements [model.Estimator].
func (r Ridge) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(r.Fit(ctx, d))
}

// Fit fits the regression to d.
func (r Ridge) Fit(ctx context.Context, d *data.Set) (*Regressor, error) {
	t, lambda, err := r.prepare(ctx, d)
	if err != nil {
		return nil, err
	}
	return t.ridge(ctx, lambda, func() model.Estimator {
		r.Lambda, r.Kernel, r.Rank = &lambda, t.kernel, t.rank
		return r
	})
}

// LeaveOneOut returns what Fit would predict for each row of d if that row had
// been left out, with the same kernel and λ. It costs about three fits. All weights must be positive.
func (r Ridge) LeaveOneOut(ctx context.Context, d *data.Set) (*model.Prediction, error) {
	t, lambda, err := r.prepare(ctx, d)
	if err != nil {
		return nil, err
	}
	if t.Len() < max(2, d.Len()) {
		return nil, data.Invalid("ridge: leaving one out needs at least 2 rows, and none of weight 0")
	}
	misses, err := t.leftOut(ctx, lambda)
	if err != nil {
		return nil, err
	}
	p := &model.Prediction{Rows: t.Len(), Targets: t.Target.Names()}
	for i, targets := 0, t.Target.All(); i < t.Len(); i++ {
		for k, target := range targets {
			if math.IsInf(misses[k*t.Len()+i], 0) {
				return nil, data.Invalid("%s: without this row, lambda=%v leaves its prediction undetermined; raise lambda", t.Place(i), lambda)
			}
			p.Value = append(p.Value, target.Values[i]-misses[k*t.Len()+i])
		}
	}
	return p, nil
}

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

func (r Ridge) prepare(ctx context.Context, d *data.Set) (t *training, lambda float64, err error) {
	if d, err = d.ForAnyTargets(true); err != nil {
		return nil, 0, err
	}
	if t, err = newRegression(d, options{"ridge", r.Lambda, r.Intercept, r.Kernel, r.Rank, r.Tol, r.Seed}); err != nil {
		return nil, 0, err
	}
	if r.Lambda != nil {
		return t, *r.Lambda, nil
	}
	if err := d.CheckTame("lambda"); err != nil {
		return nil, 0, err
	}
	lambda, err = t.ridgeLambda(ctx)
	return t, lambda, err
}

func newRegression(d *data.Set, o options) (*training, error) {
	if labels := d.Target.Labels; labels != nil {
		return nil, data.Invalid("%s: the target holds labels such as %q, and %s predicts numbers; use a classifier such as logistic", d.Place(0), labels[0], o.name)
	}
	return newTraining(d, o)
}

func (t *training) ridge(ctx context.Context, lambda float64, settings func() model.Estimator) (*Regressor, error) {
	p, units, err := t.leastSquares(lambda)
	if err != nil {
		return nil, err
	}
	return regressor(t.fit(ctx, p, units, settings))
}

// leastSquares states the problem with each target in a unit of its own, so that all are solved to the same digits.
func (t *training) leastSquares(lambda float64) (problem, []unit, error) {
	var (
		y     []float64
		units []unit
	)
	for _, target := range t.Target.All() {
		column, err := data.NewDense(t.Len(), 1, target.Values)
		if err != nil {
			return problem{}, nil, err
		}
		u := unit{}
		if mean, _ := column.Moments(t.Weights); t.intercept {
			u.Origin = mean[0]
		}
		u.Scale = cmp.Or(max(floats.Max(target.Values)-u.Origin, u.Origin-floats.Min(target.Values)), 1)
		if !(u.Scale < 1e140 && u.Scale > 1e-140) {
			return problem{}, nil, data.Invalid("the target's values are too large or too small to square; scale them by a constant")
		}
		y, units = u.append(y, target.Values), append(units, u)
	}
	return problem{loss: newSquares(y, t.weights), lambda: lambda, outputs: len(units), coupled: 1}, units, nil
}
