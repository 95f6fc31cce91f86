package auto

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/svm"
	"github.com/kernfit/kernfit/tune"
)

// A search is a supervised recipe whose metric is settled, without its estimate for new rows.
type search struct{ recipe Recipe }

func (s search) Task() model.Task { return s.recipe.Task() }

func (s search) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(s.fit(ctx, d))
}

const (
	// Approaches are compared on so many rows and folds, which tell accuracies apart by about half a percent.
	pilotRows, pilotFolds = 3000, 3
	// The numbers are searched on at most so many rows. Most rows of a regression
	// are support vectors, which makes its trials of a large c far slower.
	classificationRows, regressionRows = 50_000, 6000
	// regressionTol saves a third of the time of the default, and moves the RMSE by well under 1%.
	regressionTol = 0.01
)

// fit narrows the choice in up to three rounds, on ever more rows: the approach,
// its c and its kernel's width, and the score of that winner on all rows.
func (s search) fit(ctx context.Context, d *data.Set) (*tune.Model, error) {
	d, err := d.ForTraining(true)
	if err != nil {
		return nil, err
	}
	list, err := approaches(ctx, d)
	if err != nil {
		return nil, err
	}
	best, earlier, err := s.compare(ctx, d, list)
	if err != nil {
		return nil, err
	}
	finalists, limit := s.finalists(d, best), classificationRows
	if s.Task() == model.Regression {
		limit = regressionRows
	}
	if d.Len() > limit {
		m, err := s.onSample(ctx, d, limit, s.recipe.Folds, finalists)
		if err != nil {
			return nil, err
		}
		finalists, earlier = []model.Estimator{m.Estimator()}, append(m.Candidates, earlier...)
	}
	m, err := s.among(finalists, s.recipe.Folds).Fit(ctx, d)
	if err != nil {
		return nil, err
	}
	m.Candidates = append(m.Candidates, earlier...)
	return m, nil
}

func (s search) among(candidates []model.Estimator, count int) tune.Search {
	return tune.Search{Candidates: candidates, Metric: s.recipe.Metric, Folds: count, Seed: s.recipe.Seed}
}

// onSample searches a fair sample of at most so many rows. The candidates' shares are of the work on all of d.
func (s search) onSample(ctx context.Context, d *data.Set, rows, count int, candidates []model.Estimator) (*tune.Model, error) {
	order, err := s.recipe.plan().Shuffle(d, s.Task())
	if err != nil {
		return nil, err
	}
	sample := d.Subset(slices.Sorted(slices.Values(order[:min(len(order), rows)])))
	m, err := s.among(candidates, count).Fit(job.WithNotices(ctx, nil), sample)
	if err != nil {
		return nil, err
	}
	full := d.Len() * (cmp.Or(s.recipe.Folds, folds.DefaultCount) - 1)
	for k := range m.Candidates {
		m.Candidates[k].Share *= min(1, float64(sample.Len()*(m.Validation.Folds-1))/float64(full))
	}
	return m, nil
}

// finalists returns the candidates that search the numbers of an approach.
func (s search) finalists(d *data.Set, a approach) []model.Estimator {
	switch {
	case a.kernel == kernel.RBF{}:
		a.kernel = kernel.RBF{Gamma: tune.Auto}
	case a.onlyText:
		// Every row has length 1, so the range of c is known, and in one sweep each fold's terms are counted once.
		return s.candidates(a, s.costs(d, 0.1, 0.3, 1, 3, 10, 30)...)
	}
	return s.candidates(a, tune.Auto)
}

// candidates returns the approach with each value of c.
func (s search) candidates(a approach, costs ...float64) (list []model.Estimator) {
	for _, c := range costs {
		// Unweighted, an SVM gives up on a rare class and ranks it by chance.
		weight := svm.ClassWeight{Balanced: s.recipe.Metric == metrics.ROCArea.Name}
		var machine model.Estimator = svm.SVC{C: c, Kernel: a.kernel, ClassWeight: weight}
		if s.Task() == model.Regression {
			machine = svm.SVR{C: c, Kernel: a.kernel, Tol: regressionTol}
		}
		list = append(list, pipeline.Pipeline{Steps: a.steps, Estimator: s.recipe.calibrated(machine)})
	}
	return list
}

// costs puts values of c on the scale of the target.
func (s search) costs(d *data.Set, values ...float64) []float64 {
	if y, err := data.NewDense(d.Len(), 1, d.Target.Values); err == nil && s.Task() == model.Regression {
		_, variance := y.Moments(d.Weights)
		for k := range values {
			values[k] = kernel.Tidy(values[k] * math.Sqrt(variance[0]))
		}
	}
	return values
}

// compare scores each approach at its kernel's default width, with a low and a
// high c. It returns the best, and the scores.
func (s search) compare(ctx context.Context, d *data.Set, list []approach) (approach, []model.Candidate, error) {
	metric, err := metrics.Named(s.recipe.Metric)
	if err != nil || len(list) == 1 {
		return list[0], nil, err
	}
	var candidates []model.Estimator
	var owners []approach
	for _, a := range list {
		costs := []float64{0} // the default
		if a.kernel == (kernel.RBF{}) {
			costs = s.costs(d, 1, 10)
		}
		candidates = append(candidates, s.candidates(a, costs...)...)
		owners = append(owners, slices.Repeat([]approach{a}, len(costs))...)
	}
	m, err := s.onSample(ctx, d, pilotRows, pilotFolds, candidates)
	if err != nil {
		return list[0], nil, ctx.Err() // if it is more than the sample's fault, the next round says so
	}
	best := -1
	for k, c := range m.Candidates {
		if c.Failure == "" && (best < 0 || metric.Better(c.Score, m.Candidates[best].Score)) {
			best = k
		}
	}
	return owners[best], m.Candidates, nil
}
