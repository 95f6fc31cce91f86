package svm

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// A Regressor is a fitted [SVR], [NuSVR] or [Quantile].
type Regressor struct{ Machines }

func (r *Regressor) machines() *Machines {
	if r == nil {
		return nil
	}
	return &r.Machines
}

// Check implements [model.Checker].
func (r *Regressor) Check() error { return r.check(1) }

// Epsilon returns the half-width of the tube, which [NuSVR] finds by itself.
func (r *Regressor) Epsilon() float64 { return r.Widths[0] }

// Predict implements [model.Model]. It gives Value.
func (r *Regressor) Predict(ctx context.Context, d *data.Set, _ ...model.Extra) (*model.Prediction, error) {
	return r.Expansion.Read(ctx, d, asValues)
}

// ForRows implements [model.RowModel].
func (r *Regressor) ForRows(...model.Extra) model.RowFunc { return r.Expansion.ReadRows(asValues) }

func asValues(p *model.Prediction, values []float64) { p.Value = values }
