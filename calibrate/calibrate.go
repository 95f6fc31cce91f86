// Package calibrate gives a model's outputs a meaning that holds on new rows:
// probabilities for a classifier, intervals for a regressor, and a known rate
// of false alarms for a novelty model or a density. It learns them from predictions for
// rows that were held out of fitting.
package calibrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// Defaults for the settings that are left out.
const (
	DefaultCoverage   = 0.95
	DefaultFalseAlarm = 0.01
)

// noveltyFolds is more than usual, since a fit to fewer rows finds more of the
// rest novel. With five folds and a narrow kernel, the rate fell 30% short.
const noveltyFolds = 10

// Calibrate fits Base to all rows, and once more per fold to learn how it does on rows that it has not seen.
//
// A classifier's label is its likeliest class, unless one of Cost, Precision and Recall is given.
type Calibrate struct {
	Base model.Estimator `json:"base"`

	// Cost makes the label the class of least expected cost. The key "a" prices
	// every mistake on a row of class a, and "a>b" that of calling it b. Other mistakes cost 1.
	Cost map[string]float64 `json:"cost,omitempty"`
	// Precision is the least share of the rows labelled Positive that are to be of that class.
	Precision float64 `json:"precision,omitempty"`
	// Recall is the least share of the rows of class Positive that are to be labelled so.
	Recall float64 `json:"recall,omitempty"`
	// Positive defaults, of two classes, to that of [metrics.Positive].
	Positive string `json:"positive,omitempty"`

	// Coverage is the share of new targets that a regressor's intervals hold.
	Coverage float64 `json:"coverage,omitempty"`
	// FalseAlarm is the share of new, normal rows that a novelty model or a density flags.
	FalseAlarm float64 `json:"false_alarm,omitempty"`

	// Folds and Seed make the [folds.Plan].
	Folds int    `json:"folds,omitempty"`
	Seed  uint64 `json:"seed,omitempty"`
}

// Task is that of Base.
func (c Calibrate) Task() model.Task {
	if c.Base == nil {
		return model.Classification
	}
	return c.Base.Task()
}

// Decides reports whether c, and not the most likely class or Base's own
// boundary, sets the labels or the alarms.
func (c Calibrate) Decides() bool {
	return len(c.Cost) > 0 || c.Precision != 0 || c.Recall != 0 || c.alarms()
}

// alarms reports whether c flags novel rows. In a density those are the rows where it is low.
func (c Calibrate) alarms() bool { return c.Task() == model.Novelty || c.Task() == model.Density }

// Train implements [model.Estimator].
func (c Calibrate) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(c.Fit(ctx, d))
}

// Fit returns the calibrated model.
func (c Calibrate) Fit(ctx context.Context, d *data.Set) (*Model, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	base, err := c.Base.Train(ctx, d)
	if err != nil {
		return nil, err
	}
	// The folds get the complete settings, so that their scores are on the
	// scale of the model's, and so that those settings refit to the same model.
	c.Base = base.Estimator()
	if c.alarms() {
		c.Folds, d = cmp.Or(c.Folds, noveltyFolds), inRuns(d)
	}
	c.Folds = cmp.Or(c.Folds, folds.DefaultCount)
	splits, err := folds.Plan{Count: c.Folds, Seed: c.Seed}.Split(ctx, d, c.Task())
	if err != nil {
		return nil, err
	}
	m := &Model{Settings: c, Base: base}
	switch c.Task() {
	case model.Classification:
		err = m.fitProbabilities(ctx, d, splits)
	case model.Regression:
		err = m.fitIntervals(ctx, d, splits)
	default:
		err = m.fitAlarm(ctx, d, splits)
	}
	if err != nil {
		return nil, err
	}
	return m, ctx.Err()
}

func (c Calibrate) check() error {
	if c.Base == nil {
		return data.Invalid("calibrate: it needs a model to calibrate, as in calibrate(svc)")
	}
	task := c.Task()
	if c.alarms() {
		task = model.Novelty
	}
	if !slices.Contains([]model.Task{model.Classification, model.Regression, model.Novelty}, task) {
		return data.Invalid("calibrate: it has nothing to add to a %s model", task)
	}
	for _, s := range []struct {
		name  string
		share float64
		task  model.Task
	}{
		{"precision", c.Precision, model.Classification}, {"recall", c.Recall, model.Classification},
		{"coverage", c.Coverage, model.Regression}, {"false_alarm", c.FalseAlarm, model.Novelty},
	} {
		if s.share != 0 && s.task != task {
			return data.Invalid("calibrate: %s is for %s, but this is a %s model", s.name, s.task, c.Task())
		}
		if !(s.share >= 0 && s.share < 1) {
			return data.Invalid("calibrate: %s is %v; it must be above 0 and below 1", s.name, s.share)
		}
	}
	return c.checkDecision()
}

// A fold is a prediction for rows that were held out.
type fold struct {
	*model.Prediction
	rows []int
}

// heldOut fits e to each split. Settings that suit all rows may not suit a
// part of them, as ν does not where a class shrinks, so some splits may fail.
func heldOut(ctx context.Context, e model.Estimator, d *data.Set, splits []model.Split, extras ...model.Extra) ([]fold, error) {
	sweep := model.Sweep{Data: d, Splits: splits, Extras: extras}
	predictions, err := sweep.Predictions(ctx, e, job.Steps(ctx, "calibrating", len(splits)))
	var held []fold
	for k, p := range predictions {
		if p != nil {
			held = append(held, fold{p, splits[k].Test})
		}
	}
	if len(held) == 0 {
		return nil, fmt.Errorf("calibrate: %w", err)
	}
	if err != nil {
		job.Notice(ctx, "calibrating on %d of the folds only; %v", len(held), err)
	}
	return held, nil
}
