// Package tune tells how well an estimator does on rows that it has not seen,
// and chooses settings by that.
package tune

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
)

// HeldOut is the result of a cross-validation: a prediction for each row by a
// model that was fitted without it. [metrics.Evaluate] scores Prediction against Truth.
type HeldOut struct {
	// Rows lists the positions in the data of the rows that were held out, in
	// ascending order. Truth holds those rows, and Fold says when each was held out.
	Rows  []int
	Truth *data.Set
	Fold  []int
	// Prediction has a column for every class. A class that a row's fold did not
	// see has probability 0 there, and the lowest score.
	Prediction *model.Prediction
	// Splits lists the folds.
	Splits []model.Split

	predictions []*model.Prediction // by fold
	data        *data.Set
}

// CrossValidate fits e once per fold and predicts the rows that were held out.
// All that e does happens inside each fold, so the cross-validation of a
// [Search] is nested, and not flattered by its choice.
func CrossValidate(ctx context.Context, e model.Estimator, d *data.Set, plan folds.Plan) (*HeldOut, error) {
	if e == nil {
		return nil, data.Invalid("there is no estimator to cross-validate")
	}
	splits, err := plan.Split(ctx, d, e.Task())
	if err != nil {
		return nil, err
	}
	classes, err := classesOf(d, e.Task())
	if err != nil {
		return nil, err
	}
	if e.Task().Supervised() {
		NoticeDates(ctx, d)
	}
	predictions, err := model.Sweep{Data: d, Splits: splits}.Predictions(ctx, e, job.Steps(ctx, "cross-validating", len(splits)))
	if err != nil {
		return nil, err
	}
	l := newLayout(d, classes, splits)
	return &HeldOut{
		Rows: l.rows, Truth: l.truth, Fold: l.fold, Prediction: l.pool(predictions), Splits: splits,
		predictions: predictions, data: d,
	}, nil
}

// NoticeDates says what a score means where dated rows are held out among the others.
func NoticeDates(ctx context.Context, d *data.Set) {
	if clocks := d.Clocks(); clocks != nil && d.Times == nil {
		job.Notice(ctx, "the score is for dates among those of column %s; for later ones, give --time %[1]q", d.ColumnName(clocks[0]))
	}
}

// classesOf returns the classes of a classifier's data, and nil for other tasks.
func classesOf(d *data.Set, task model.Task) ([]string, error) {
	if task != model.Classification {
		_, err := d.ForAnyTargets(task.Supervised())
		return nil, err
	}
	d, err := d.ForTraining(true)
	if err != nil {
		return nil, err
	}
	classes, _ := d.Target.Classes()
	if len(classes) < 2 {
		return nil, data.Invalid("every row is of class %s; a classifier needs at least two classes", classes[0])
	}
	return classes, nil
}

// Score returns a metric of all the held-out rows together.
func (h *HeldOut) Score(m metrics.Metric) (float64, error) { return m.Score(h.Prediction, h.Truth) }

// FoldScores returns a metric of each fold, or nil for a fold that does not
// define it, as one with a single class does not define the ROC area.
func (h *HeldOut) FoldScores(m metrics.Metric) []*float64 {
	scores := make([]*float64, len(h.Splits))
	for k := range scores {
		l := newLayout(h.data, h.Prediction.Classes, h.Splits[k:k+1])
		if score, err := m.Score(l.pool(h.predictions[k:k+1]), l.truth); err == nil {
			scores[k] = &score
		}
	}
	return scores
}
