// Package pipeline makes the preparation of columns part of a model, so that
// it is fitted on training rows only, saved with the model, and applied to new rows.
package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/prep"
)

// A Pipeline encodes missing cells, categories and text, runs its Steps in
// order, and fits its Estimator to the result. With no steps, clean numeric
// rows reach the estimator as they are, without a copy.
//
// Encoding is a [prep.Encode], which may be written as the first step, and
// a [prep.TFIDF] for free text that no [prep.TextReader] takes. Any other step
// marks the rows as Prepared, so that no default rescales them.
type Pipeline struct {
	Steps     []prep.Step     `json:"steps,omitempty"`
	Estimator model.Estimator `json:"estimator"`
}

// Task returns that of the estimator, or none without one.
func (p Pipeline) Task() model.Task {
	if p.Estimator == nil {
		return ""
	}
	return p.Estimator.Task()
}

// Train implements [model.Estimator].
func (p Pipeline) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(p.Fit(ctx, d))
}

// Fit fits the preparation and then the estimator.
func (p Pipeline) Fit(ctx context.Context, d *data.Set) (*Model, error) {
	if err := p.Check(); err != nil {
		return nil, err
	}
	d, err := d.ForAnyTargets(p.Task().Supervised())
	if err != nil {
		return nil, err
	}
	p = p.calibratedLast()
	plan := p.plan(d)
	if rows := plan.learnable(ctx, d, nil); rows != nil {
		d = d.Subset(rows)
	}
	transforms, prepared, err := plan.fit(ctx, d, nil)
	if err != nil {
		return nil, err
	}
	inner, err := p.Estimator.Train(ctx, prepared)
	if err != nil {
		return nil, p.explain(err)
	}
	if p.Task() == model.Density {
		if _, _, ok := reverse(transforms); !ok {
			job.Notice(ctx, "a step cannot be undone, so the density is that of the prepared columns, and does not compare with other models'")
		}
	}
	return &Model{Steps: p.Steps, Transforms: transforms, Inner: inner}, nil
}

// calibratedLast moves the steps from a whitening on into a calibration, so that its folds refit them.
// Rows that a whitening has seen come out more usual than new ones do, by far where columns are many.
func (p Pipeline) calibratedLast() Pipeline {
	c, calibrates := p.Estimator.(calibrate.Calibrate)
	first := slices.IndexFunc(p.Steps, func(step prep.Step) bool {
		switch step.(type) {
		case prep.Whiten, prep.ICA:
			return true
		}
		return false
	})
	if !calibrates || c.Base == nil || first < 0 {
		return p
	}
	c.Base = Pipeline{Steps: p.Steps[first:], Estimator: c.Base}
	return Pipeline{Steps: p.Steps[:first], Estimator: c}
}

// Check reports a missing estimator or step.
func (p Pipeline) Check() error {
	if p.Estimator == nil || slices.Contains(p.Steps, nil) {
		return data.Invalid("a pipeline needs an estimator, and none of its steps may be nil")
	}
	return nil
}

// explain puts the steps into the settings that a fit which stopped short reports.
func (p Pipeline) explain(err error) error {
	if stopped, ok := errors.AsType[*model.ConvergenceError](err); ok && stopped.Estimator != nil {
		stopped.Estimator = Pipeline{Steps: p.Steps, Estimator: stopped.Estimator}
	}
	return err
}

func init() {
	model.Register("pipeline", Pipeline{})
	model.Register("pipeline.model", &Model{})
}
