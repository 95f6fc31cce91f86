// Package metrics scores predictions against the truth, each figure beside
// that of a trivial model which ignores its input.
//
// Rows count by their weight, and rows without a target are left out. No
// figure is NaN or infinite: one that the rows do not define is left out of a
// [Report], and is an error from [Metric.Score].
package metrics

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// ErrUndefined matches the error for a metric that the rows do not define,
// such as the ROC area of rows that are all of one class.
var ErrUndefined = errors.New("not defined on these rows")

// An Output is a part of a [model.Prediction] that a metric reads.
type Output string

// The outputs.
const (
	Labels        Output = "labels"
	Scores        Output = "scores" // decision values, or probabilities in their place
	Probabilities Output = "probabilities"
	Values        Output = "values"
	Intervals     Output = "intervals"
	Densities     Output = "log densities"
	Flags         Output = "novelty flags"
)

// In reports whether p has the output.
func (o Output) In(p *model.Prediction) bool {
	if p == nil {
		return false
	}
	switch o {
	case Labels:
		return p.Class != nil
	case Scores:
		return p.Class != nil && (p.Probabilities != nil || p.ClassScores != nil || (p.Score != nil && len(p.Classes) == 2))
	case Probabilities:
		return p.Class != nil && p.Probabilities != nil
	case Values:
		return p.Value != nil
	case Densities:
		return p.LogDensity != nil
	case Intervals:
		return p.Value != nil && p.Lower != nil && p.Upper != nil
	}
	return o == Flags && p.Novel != nil
}

// A Metric is one measure of a prediction.
type Metric struct {
	// Name is the key in JSON and the word in a spec; Title is for people.
	Name, Title string
	// Task is the kind of model that it applies to, and Needs what the model must predict.
	Task  model.Task
	Needs Output
	// HigherIsBetter is false for a loss.
	HigherIsBetter bool
	// Descriptive marks a figure that is neither better high nor low, so that no search can go by it.
	Descriptive bool
	// Share marks a figure that reads best as a percentage.
	Share bool

	// also is a second task that it applies to.
	also model.Task
	// measure returns NaN for a figure that is not defined.
	measure func(*sample) (value, baseline float64)
}

// The metrics. Where a figure belongs to a class, it is that of the [Positive] one of
// two classes, and the plain mean over more.
var (
	// Accuracy is the share of rows that get their own class.
	Accuracy = Metric{Name: "accuracy", Title: "accuracy", Task: model.Classification, Needs: Labels, HigherIsBetter: true, Share: true, measure: accuracy}
	// BalancedAccuracy is the mean recall of the true classes.
	BalancedAccuracy = Metric{Name: "balanced_accuracy", Title: "balanced accuracy", Task: model.Classification, Needs: Labels, HigherIsBetter: true, Share: true, measure: balancedAccuracy}
	// F1 is the harmonic mean of precision and recall.
	F1 = Metric{Name: "f1", Title: "F1", Task: model.Classification, Needs: Labels, HigherIsBetter: true, measure: f1}
	// ROCArea is the chance that a row of a class outscores a row of another, ties counting half.
	ROCArea = Metric{Name: "roc_auc", Title: "ROC area", Task: model.Classification, Needs: Scores, HigherIsBetter: true, measure: rocArea}
	// PRArea is the average precision: the area under the steps of the precision-recall curve.
	PRArea = Metric{Name: "pr_auc", Title: "PR area", Task: model.Classification, Needs: Scores, HigherIsBetter: true, measure: prArea}
	// LogLoss is the mean of −ln p for the true class, with p at least 2⁻⁵².
	LogLoss = Metric{Name: "log_loss", Title: "log loss", Task: model.Classification, Needs: Probabilities, measure: logLoss}
	// Brier is the mean squared error of the probabilities, summed over classes and halved for two.
	Brier = Metric{Name: "brier", Title: "Brier score", Task: model.Classification, Needs: Probabilities, measure: brier}

	// RMSE is the root of the mean squared error.
	RMSE = Metric{Name: "rmse", Title: "RMSE", Task: model.Regression, Needs: Values, measure: rmse}
	// MAE is the mean absolute error.
	MAE = Metric{Name: "mae", Title: "MAE", Task: model.Regression, Needs: Values, measure: mae}
	// R2 is the share of the target's variance that the model explains.
	R2 = Metric{Name: "r2", Title: "R²", Task: model.Regression, Needs: Values, HigherIsBetter: true, measure: r2}
	// Coverage is the share of targets that lie in their interval, ends included.
	Coverage = Metric{Name: "coverage", Title: "interval coverage", Task: model.Regression, Needs: Intervals, Descriptive: true, Share: true, measure: coverage}
	// IntervalWidth is the mean width of the intervals.
	IntervalWidth = Metric{Name: "interval_width", Title: "interval width", Task: model.Regression, Needs: Intervals, Descriptive: true, measure: intervalWidth}

	// MeanLogDensity is the mean of the natural logarithm of the density at the rows, or of a regressor's at their targets.
	MeanLogDensity = Metric{Name: "mean_log_density", Title: "mean log density", Task: model.Density, also: model.Regression, Needs: Densities, HigherIsBetter: true, measure: meanLogDensity}
	// NovelFraction is the share of rows that are flagged as novel.
	NovelFraction = Metric{Name: "novel_fraction", Title: "flagged as novel", Task: model.Novelty, also: model.Density, Needs: Flags, Descriptive: true, Share: true, measure: novelFraction}
)

// All returns every metric, in the order of a report.
func All() []Metric {
	return []Metric{Accuracy, BalancedAccuracy, F1, ROCArea, PRArea, LogLoss, Brier, RMSE, MAE, R2, Coverage, IntervalWidth, MeanLogDensity, NovelFraction}
}

// Names returns the names of the metrics that a search can go by.
func Names() []string {
	var names []string
	for _, m := range All() {
		if !m.Descriptive {
			names = append(names, m.Name)
		}
	}
	return names
}

// Named returns the metric that has one of the [Names].
func Named(name string) (Metric, error) {
	all := All()
	k := slices.IndexFunc(all, func(m Metric) bool { return strings.EqualFold(m.Name, name) && !m.Descriptive })
	if k < 0 {
		return Metric{}, data.Invalid("%q is no metric to choose a model by; use one of %s", name, strings.Join(Names(), ", "))
	}
	return all[k], nil
}

// Default returns the first metric of a task's report: accuracy, RMSE, the mean log density or the novel fraction.
func Default(task model.Task) Metric {
	all := All()
	return all[max(0, slices.IndexFunc(all, func(m Metric) bool { return m.Task == task }))]
}

// Suits reports whether the metric applies to models of a task.
func (m Metric) Suits(task model.Task) bool { return m.Task == task || m.also != "" && m.also == task }

// Better reports whether a is a strictly better value of the metric than b.
func (m Metric) Better(a, b float64) bool {
	if m.HigherIsBetter {
		return a > b
	}
	return a < b
}

// Score returns the metric of p, which predicts the rows of truth.
func (m Metric) Score(p *model.Prediction, truth *data.Set) (float64, error) {
	figure, err := m.Figure(p, truth)
	return figure.Value, err
}

// Figure is [Metric.Score] with the baseline.
func (m Metric) Figure(p *model.Prediction, truth *data.Set) (Figure, error) {
	if !m.Needs.In(p) {
		return Figure{}, data.Invalid("the metric %s needs %s, which this model does not give%s", m.Name, m.Needs, m.advice())
	}
	s, err := newSample(m.Task, p, truth)
	if err != nil {
		return Figure{}, err
	}
	figure, defined := m.figure(s)
	if !defined && m.Needs == Densities {
		return Figure{}, data.Invalid("the metric %s is %w: the density is 0 at some, beyond a bound or beyond every window", m.Name, ErrUndefined)
	}
	if !defined {
		return Figure{}, data.Invalid("the metric %s is %w", m.Name, ErrUndefined)
	}
	return figure, nil
}

func (m Metric) advice() string {
	if m.Needs == Probabilities {
		return "; put a classifier in calibrate(…) to get them"
	}
	return ""
}

func (m Metric) figure(s *sample) (_ Figure, defined bool) {
	value, baseline := m.overTargets(s)
	return Figure{Metric: m, Value: value, Baseline: ifFinite(baseline)}, ifFinite(value) != nil
}

func ifFinite(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}
