package auto

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/risk"
)

const (
	// A length for each column is learned on at most relevanceRows, and needs rowsPerLength of them.
	relevanceRows, rowsPerLength = 600, 12
	// trialRows are enough to tell whether those lengths pay.
	trialRows = 1500
	// clearLead is a ratio of errors.
	clearLead = 0.85
	// leastLambda keeps the matrix of noise-free rows far enough from singular.
	leastLambda = 1e-8
)

// A relevance is a length for each of an approach's columns, and the ridge regression that goes with them.
type relevance struct {
	lengths []float64
	ridge   model.Estimator
	// decisive says that it leaves next to nothing to explain, or leads by more than tuning one width makes up.
	decisive bool
}

// learnRelevance has a Gaussian process find which columns matter, which a search by folds could not afford.
// Ridge regression then predicts as the process would. The result is nil where the data does not suit
// that, or where it does no better than the approach with one width.
func (s search) learnRelevance(ctx context.Context, d *data.Set, a approach) (*relevance, error) {
	if s.Task() != model.Regression || a.kernel != (kernel.RBF{}) || s.wild {
		return nil, ctx.Err()
	}
	quiet, raw := job.Quiet(ctx), d
	d, err := s.prepare(quiet, d, a)
	if err != nil {
		return nil, err
	}
	if d.X.Width()*rowsPerLength > min(d.Len(), relevanceRows) || hasRareCode(d) {
		return nil, ctx.Err()
	}
	if d, err = s.sample(d, relevanceRows); err != nil {
		return nil, err
	}
	process, err := gp.Regression{Kernel: kernel.ARD{}, Restarts: new(0), Seed: s.recipe.Seed}.Fit(quiet, d)
	if err != nil {
		return nil, ctx.Err() // the other candidates do without it
	}
	learned, _ := process.Settings.Kernel.(kernel.Scaled)
	ard, _ := learned.Kernel.(kernel.ARD)
	lambda := kernel.Tidy(max(*process.Settings.Noise/learned.Factor, leastLambda))
	ridge := risk.Ridge{Lambda: &lambda, Kernel: kernel.ARD{Length: ard.Length}}
	r := &relevance{lengths: ard.Length, ridge: s.pipeline(a.steps, s.recipe.calibrated(ridge))}
	trial, err := s.onSample(ctx, raw, trialRows, pilotFolds, append(s.candidates(a, nil, s.costs(raw, 1, 10)...), r.ridge))
	if err != nil {
		return nil, ctx.Err()
	}
	if _, won := model.As[*risk.Regressor](trial.Winner); !won {
		return nil, ctx.Err()
	}
	low, high := trial.Candidates[0], trial.Candidates[1]
	leads := trial.Validation.Metric == metrics.RMSE.Name && trial.Validation.Score < clearLead*min(low.Score, high.Score)
	r.decisive = nearlyExact(trial.Validation) || leads && d.X.Width() > fewColumns
	return r, nil
}

// nearlyExact reports a regression whose error is so small beside the target's spread that no choice or luck matters.
func nearlyExact(v model.Validation) bool {
	return v.Metric == metrics.RMSE.Name && v.Score < 0.02*v.Baseline
}

// hasRareCode reports a category that a fold or a sample may well lack, which would leave a length without its column.
func hasRareCode(d *data.Set) bool {
	const fewRows = 15
	shares, _ := d.X.Moments(nil)
	for j, share := range shares {
		if d.IsCode(j) && share*float64(min(d.Len(), relevanceRows)) < fewRows {
			return true
		}
	}
	return false
}
