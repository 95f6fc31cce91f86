// Package reduce makes a fitted model smaller and quicker. It replaces the
// model's kernel expansion by one over fewer of its support rows, a reduced set
// (Schölkopf et al. 1999), and measures how much that changes the predictions.
//
// For n support rows and m terms it takes about n·m² operations and 8·n·m bytes.
package reduce

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// DefaultLoss is the Loss where no size is given.
const DefaultLoss = 0.01

// Reduce fits Base and then shrinks it. At most one of Terms, Share and Loss is set.
type Reduce struct {
	Base model.Estimator `json:"base"`
	// Terms is the most support rows to keep.
	Terms int `json:"terms,omitempty"`
	// Share is the most to keep, as a share of those that the model has.
	Share float64 `json:"share,omitempty"`
	// Loss asks for few terms whose [model.Reduction.Loss] is no more than this.
	Loss float64 `json:"loss,omitempty"`
}

// Task is that of Base.
func (r Reduce) Task() model.Task {
	if r.Base == nil {
		return model.Classification
	}
	return r.Base.Task()
}

// Train implements [model.Estimator].
func (r Reduce) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(r.Fit(ctx, d))
}

// Fit fits Base to d and shrinks it, measuring the loss on the same rows.
func (r Reduce) Fit(ctx context.Context, d *data.Set) (*Model, error) {
	if r.Base == nil {
		return nil, data.Invalid("reduce: it needs a model to shrink, as in reduce(svc, terms=100)")
	}
	if err := r.check(); err != nil {
		return nil, err
	}
	base, err := r.Base.Train(ctx, d)
	if err != nil {
		return nil, err
	}
	return r.Shrink(ctx, base, d)
}

func (r Reduce) check() error {
	switch {
	case r.Terms < 0:
		return data.Invalid("reduce: terms is %d; it must be above 0", r.Terms)
	case !(r.Share >= 0 && r.Share <= 1):
		return data.Invalid("reduce: share is %v; it must be above 0 and at most 1", r.Share)
	case !(r.Loss >= 0 && r.Loss < 1):
		return data.Invalid("reduce: loss is %v; it must be above 0 and below 1", r.Loss)
	case r.Terms != 0 && r.Share != 0, r.Loss != 0 && (r.Terms != 0 || r.Share != 0):
		return data.Invalid("reduce: terms, share and loss each set the size; give one of them")
	}
	return nil
}

// Shrink returns a smaller copy of m, a fitted model that may be inside a pipeline,
// a search or a calibration. Base is not used. The rows of d, which need no target,
// serve only to measure the loss. If d is nil, m's support rows do.
func (r Reduce) Shrink(ctx context.Context, m model.Model, d *data.Set) (*Model, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	s, err := newShrinking(ctx, m, d)
	if err != nil {
		return nil, err
	}
	var smaller *Model
	switch all := s.original.Rows.Len(); {
	case r.Terms != 0:
		smaller, err = s.to(ctx, r.Terms)
	case r.Share != 0:
		smaller, err = s.to(ctx, max(1, int(math.Floor(r.Share*float64(all)+1e-9))))
	case r.Loss != 0:
		smaller, err = s.within(ctx, r.Loss)
	default:
		smaller, err = s.within(ctx, DefaultLoss)
	}
	if err == nil && smaller.Reduction.Loss > 0 && isCalibrated(m) {
		job.Notice(ctx, "the calibration is that of the full model; calibrate(reduce(…)) fits it to the reduced one")
	}
	return smaller, err
}

// A Model is a fitted model whose expansion has been reduced.
type Model struct {
	// Base is the model with the smaller expansion.
	Base model.Model `json:"base"`
	// Terms is the most support rows that it was to keep.
	Terms     int             `json:"terms"`
	Reduction model.Reduction `json:"reduction"`
}

func init() {
	model.Define("reduce", Reduce{}, "a model shrunk to fewer support vectors")
	model.Register("reduced", &Model{})
}

// Predict is that of Base.
func (m *Model) Predict(ctx context.Context, d *data.Set, extras ...model.Extra) (*model.Prediction, error) {
	return m.Base.Predict(ctx, d, extras...)
}

// ForRows implements [model.RowModel].
func (m *Model) ForRows(extras ...model.Extra) model.RowFunc { return model.ForRows(m.Base, extras...) }

// Estimator implements [model.Model]. It gives the size as Terms, however that was asked for.
func (m *Model) Estimator() model.Estimator { return Reduce{Base: m.Base.Estimator(), Terms: m.Terms} }

// Summary is that of Base with the Reduction, and without the optimum and the held-out score, which were the full model's.
func (m *Model) Summary() model.Summary {
	s := m.Base.Summary()
	s.Reduction, s.Optimum, s.Validation, s.Candidates = new(m.Reduction), nil, nil, nil
	return s
}

// Unwrap returns Base.
func (m *Model) Unwrap() model.Model { return m.Base }

// Check implements [model.Checker].
func (m *Model) Check() error {
	if loss := m.Reduction.Loss; m.Base == nil || m.Terms < 1 || !(loss >= 0 && loss <= math.MaxFloat64) {
		return data.Invalid("a reduced model needs the model inside, its size and its loss")
	}
	return nil
}
