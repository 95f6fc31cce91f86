package calibrate

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

func init() {
	model.Define("calibrate", Calibrate{}, "probabilities, intervals or a false-alarm rate that hold on new rows")
	model.Register("calibrated", &Model{})
}

// A Model is a fitted model with its calibration.
type Model struct {
	Settings Calibrate   `json:"settings"`
	Base     model.Model `json:"base"`

	// Classes lists a classifier's classes. Sigmoids has, for each pair in the
	// order of [model.Prediction.Pairwise], the probability of its first class.
	Classes  []string  `json:"classes,omitempty"`
	Sigmoids []Sigmoid `json:"sigmoids,omitempty"`
	// Sharpness is the power to which the probabilities of more than two classes are raised after coupling.
	Sharpness float64 `json:"sharpness,omitempty"`
	// BaseLabels keeps the labels of Base where another class is likelier, as a model imported from scikit-learn must.
	BaseLabels bool `json:"base_labels,omitempty"`
	// Threshold is the least probability that earns the Positive label, where a
	// precision or recall is wanted, or the score of Base below which a row is novel.
	Threshold float64 `json:"threshold,omitempty"`
	// Radius is half the width of a regressor's intervals, which any Growth multiplies.
	Radius float64 `json:"radius,omitempty"`
	Growth *Growth `json:"growth,omitempty"`
	// HeldOut is a regressor's RMSE on the rows that set its intervals.
	HeldOut *model.Validation `json:"held_out,omitempty"`
}

// Predict returns the outputs of Base, and adds Probabilities to a classifier's,
// or Lower and Upper to a regressor's. A classifier's Score and Pairwise stay
// those of Base, whose sign need not agree with the label.
func (m *Model) Predict(ctx context.Context, d *data.Set, extras ...model.Extra) (*model.Prediction, error) {
	if m.Settings.Task() == model.Classification {
		return m.classify(ctx, d, extras)
	}
	p, err := m.Base.Predict(ctx, d, extras...)
	if err != nil {
		return nil, err
	}
	return m.adjust(p), nil
}

// ForRows implements [model.RowModel].
func (m *Model) ForRows(extras ...model.Extra) model.RowFunc {
	if m.Settings.Task() == model.Classification {
		return m.classifyRows(extras)
	}
	return model.ForRows(m.Base, extras...).Then(m.adjust)
}

// adjust calibrates the prediction of a regressor or a novelty model.
func (m *Model) adjust(p *model.Prediction) *model.Prediction {
	if m.Settings.Task() == model.Regression {
		m.addIntervals(p)
	} else {
		m.raiseAlarms(p)
	}
	return p
}

// Estimator implements [model.Model].
func (m *Model) Estimator() model.Estimator { return m.Settings }

// Summary is that of Base.
func (m *Model) Summary() model.Summary { return m.Base.Summary() }

// Unwrap returns Base.
func (m *Model) Unwrap() model.Model { return m.Base }

// Check implements [model.Checker].
func (m *Model) Check() error {
	if m.Base == nil {
		return errors.New("calibrate: the model inside is missing")
	}
	if err := m.Settings.check(); err != nil {
		return err
	}
	if e := m.Base.Estimator(); e == nil || e.Task() != m.Settings.Task() {
		return errors.New("calibrate: the model inside is for another task than the settings")
	}
	if !finite(m.Threshold) || !finite(m.Radius) || m.Radius < 0 || !(m.Growth.at(0) > 0) || !finite(m.Growth.at(1)) {
		return errors.New("calibrate: the threshold or the radius is out of range")
	}
	if m.Settings.Task() != model.Classification {
		return nil
	}
	if inner := m.Base.Summary().Classes; inner != nil && !slices.Equal(inner, m.Classes) {
		return errors.New("calibrate: the model inside has other classes")
	}
	if len(m.Classes) < 2 || len(m.Sigmoids) != pairCount(len(m.Classes)) {
		return errors.New("calibrate: there is not one sigmoid for each pair of classes")
	}
	for _, s := range m.Sigmoids {
		if !finite(s.Slope) || !finite(s.Offset) {
			return errors.New("calibrate: a sigmoid is not finite")
		}
	}
	if m.Sharpness != 0 && !(m.Sharpness >= minSharpness && m.Sharpness <= maxSharpness) {
		return errors.New("calibrate: the sharpness is out of range")
	}
	_, err := m.rule()
	return err
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
