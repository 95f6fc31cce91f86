// Package auto is the recipe behind kernfit fit with no spec. It picks the
// task, prepares the columns, searches, calibrates, and says how well the model
// will do on new rows.
package auto

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/svm"
	"github.com/kernfit/kernfit/tune"
)

// A Recipe fits a support vector machine, or ridge regression where that does better, with
// nothing to set. It forecasts dated numbers with a Gaussian process. A classifier gives probabilities,
// a regressor 95% intervals, and a novelty model false alarms on 1% of normal rows. The model's
// Estimator is the ordinary pipeline that won, to refit or to change. [For] picks the Goal from the data.
type Recipe struct {
	// Goal is the task. Left out, it is classification.
	Goal model.Task `json:"task,omitempty"`
	// Metric, Folds and Seed are those of the [tune.Search]. Left out, the metric
	// is RMSE (MAE where a few targets are wild), or accuracy, or for two classes the ROC area where rows are few or one class is rare.
	Metric string `json:"metric,omitempty"`
	Folds  int    `json:"folds,omitempty"`
	Seed   uint64 `json:"seed,omitempty"`
}

func init() {
	model.Define("recipe", Recipe{}, "what a fit with no spec does: prepares, searches and calibrates")
}

// Fit fits the recipe that [For] picks, to the rows that [Guard] returns.
func Fit(ctx context.Context, d *data.Set) (model.Model, error) {
	return For(d).Train(ctx, Guard(ctx, d))
}

// Adjust returns e with a change to its recipe, if it is one or a pipeline that ends in one.
func Adjust(e model.Estimator, change func(*Recipe)) model.Estimator {
	switch e := e.(type) {
	case Recipe:
		change(&e)
		return e
	case pipeline.Pipeline:
		e.Estimator = Adjust(e.Estimator, change)
		return e
	}
	return e
}

// Settle gives such a recipe, if its Goal is left out, the one that [For] picks.
func Settle(e model.Estimator, d *data.Set) model.Estimator {
	return Adjust(e, func(r *Recipe) { r.Goal = cmp.Or(r.Goal, For(d).Goal) })
}

// Task returns the Goal.
func (r Recipe) Task() model.Task { return cmp.Or(r.Goal, model.Classification) }

// Searches implements [model.Searcher].
func (Recipe) Searches() {}

// Train implements [model.Estimator]. The summary of a supervised model has
// the candidates, and the estimate for new rows as its Validation.
func (r Recipe) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	if r.Task() == model.Novelty {
		return pipeline.Pipeline{Estimator: r.calibrated(svm.OneClass{})}.Train(ctx, d)
	}
	s, err := r.search(ctx, d)
	if err != nil {
		return nil, err
	}
	m, err := s.fit(ctx, d)
	if err != nil {
		return nil, err
	}
	if m.Validation.Rows <= nestedRows && !nearlyExact(m.Validation) && d.Clocks() == nil {
		err = s.validate(ctx, d, &m.Validation)
	}
	return model.Trained(m, err)
}

// Sweep implements [model.Sweeper]. The fits of a cross-validation need no estimate of their own.
func (Recipe) Sweep(ctx context.Context, s model.Sweep) error {
	s.Candidates = slices.Clone(s.Candidates)
	for k, candidate := range s.Candidates {
		if r, ok := candidate.(Recipe); ok && r.Task().Supervised() {
			var err error
			if s.Candidates[k], err = r.search(ctx, s.Data); err != nil {
				return err
			}
		}
	}
	return s.RunSeparately(ctx)
}

// search checks the target of d, and settles the metrics.
func (r Recipe) search(ctx context.Context, d *data.Set) (search, error) {
	if !r.Task().Supervised() {
		return search{}, data.Invalid("the task is %s; it must be classification, regression or novelty", r.Goal)
	}
	d, err := d.ForTraining(true)
	if err != nil {
		return search{}, err
	}
	s := search{recipe: r, metric: metrics.RMSE, reported: metrics.RMSE}
	if r.Task() == model.Classification {
		err = s.suitClasses(d)
	} else {
		err = s.suitNumbers(ctx, d)
	}
	if err == nil && r.Metric != "" {
		s.metric, err = metrics.Named(r.Metric)
		// Labels are scored before calibration, and so must not lean to the rare class.
		s.reported, s.balanced = s.metric, s.balanced && s.metric.Needs != metrics.Labels
	}
	return s, cmp.Or(err, ctx.Err())
}

func (r Recipe) calibrated(e model.Estimator) model.Estimator {
	return calibrate.Calibrate{Base: e, Seed: r.Seed}
}

func (r Recipe) plan() folds.Plan { return folds.Plan{Count: r.Folds, Seed: r.Seed} }

// nestedRows is the most rows for which the winner's own score is replaced. Luck
// in the choice adds about one standard error to it, which is a point of accuracy at this size.
const nestedRows = 1000

// validate replaces v by the cross-validation of the whole search, unless the rows are too few to divide twice.
func (s search) validate(ctx context.Context, d *data.Set, v *model.Validation) error {
	inner := s
	inner.recipe.Folds = cmp.Or(s.recipe.Folds, pilotFolds) // which halves the time, and errs if at all on the safe side
	held, err := tune.CrossValidate(job.WithNotices(ctx, nil), inner, d, s.recipe.plan())
	if err != nil {
		return ctx.Err()
	}
	if figure, err := s.reported.Figure(held.Prediction, held.Truth); err == nil && figure.Baseline != nil {
		v.Metric, v.Score, v.Baseline, v.Nested = s.reported.Name, figure.Value, *figure.Baseline, true
	}
	if v.Metric != s.metric.Name {
		v.SearchMetric = s.metric.Name
	}
	return ctx.Err()
}
