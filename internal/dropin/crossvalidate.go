package dropin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

func (t *trainer) reportCrossValidation(ctx context.Context) error {
	predicted, err := t.crossValidate(ctx, t.all, t.folds)
	if err != nil {
		return err
	}
	var score tally
	score.add(predicted, t.all.Target.Values)
	if t.kind.Task() == model.Regression {
		_, err = fmt.Fprintf(t.stdout, "Cross Validation Mean squared error = %s\nCross Validation Squared correlation coefficient = %s\n",
			score.meanSquaredError(), score.squaredCorrelation())
	} else {
		_, err = fmt.Fprintf(t.stdout, "Cross Validation Accuracy = %s%%\n", score.percent())
	}
	return err
}

// crossValidate returns the answer for each row of a model that did not see it.
func (t *trainer) crossValidate(ctx context.Context, d *data.Set, folds int) ([]float64, error) {
	if folds > d.Len() {
		t.warn("# folds (%d) > # data (%d). Each row is a fold of its own.", folds, d.Len())
		folds = d.Len()
	}
	strata := [][]int{data.Positions[int](0, d.Len())}
	if t.kind.Task() == model.Classification && folds < d.Len() {
		strata = group(d).rows
	}
	return heldOut(d, t.random.deal(folds, strata...), func(train, test *data.Set) ([]float64, error) {
		m, err := t.train(ctx, train)
		if err != nil {
			return nil, err
		}
		predict := m.Predict
		if m.Sigmoids != nil {
			predict = m.PredictProbabilities
		}
		p, err := predict(ctx, test)
		if err != nil {
			return nil, err
		}
		return answers(p), nil
	})
}

// heldOut calls predict for each fold in turn, with the other folds to train on, and gathers its value for each row of d.
func heldOut(d *data.Set, folds [][]int, predict func(train, test *data.Set) ([]float64, error)) ([]float64, error) {
	all := make([]float64, d.Len())
	for f, test := range folds {
		train := append(slices.Concat(folds[:f]...), slices.Concat(folds[f+1:]...)...)
		if len(train) == 0 {
			return nil, errors.New("there are too few rows to cross-validate: a fold leaves none to train on")
		}
		values, err := predict(d.Subset(train), d.Subset(test))
		if err != nil {
			return nil, err
		}
		for k, i := range test {
			all[i] = values[k]
		}
	}
	return all, nil
}
