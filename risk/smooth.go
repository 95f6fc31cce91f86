package risk

import (
	"cmp"
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// Smooth is regression with a loss of your own. Its model predicts the score,
// such as the logarithm of a rate. To save one, give the loss's type a name
// with [model.Register]. The package comment describes the other settings.
type Smooth struct {
	// Loss must be finite at a score of 0, where the search starts.
	Loss Loss `json:"loss"`
	// Lambda defaults to a tenth of the mean of k(x, x).
	Lambda    *float64      `json:"lambda,omitempty"`
	Intercept *bool         `json:"intercept,omitempty"`
	Kernel    kernel.Kernel `json:"kernel,omitempty"`
	Rank      int           `json:"rank,omitempty"`
	Tol       float64       `json:"tol,omitempty"`
	Seed      uint64        `json:"seed,omitempty"`
}

// Task implements [model.Estimator].
func (Smooth) Task() model.Task { return model.Regression }

// Train implements [model.Estimator].
func (s Smooth) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(s.Fit(ctx, d))
}

// Fit fits the regression to d.
func (s Smooth) Fit(ctx context.Context, d *data.Set) (*Regressor, error) {
	if s.Loss == nil {
		return nil, data.Invalid("smooth: the loss is missing")
	}
	d, err := d.ForTraining(true)
	if err != nil {
		return nil, err
	}
	t, err := newRegression(d, options{"smooth", s.Lambda, s.Intercept, s.Kernel, s.Rank, s.Tol, s.Seed})
	if err != nil {
		return nil, err
	}
	lambda, err := t.lambda(s.Lambda)
	if err != nil {
		return nil, err
	}
	y := t.Target.Values
	p := problem{loss: newSeparable(s.Loss, y, t.weights), lambda: lambda, outputs: 1, coupled: 1, reach: cmp.Or(deviation(y, t.weights), 1)}
	return regressor(t.fit(ctx, p, nil, func() model.Estimator {
		s.Lambda, s.Kernel, s.Rank = &lambda, t.kernel, t.rank
		return s
	}))
}
