package auto

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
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

// fit picks an approach, and then searches its c and its kernel's width.
func (s search) fit(ctx context.Context, d *data.Set) (*tune.Model, error) {
	d, err := d.ForTraining(true)
	if err != nil {
		return nil, err
	}
	list, err := approaches(ctx, d)
	if err != nil {
		return nil, err
	}
	best, compared, err := s.compare(ctx, d, list)
	if err != nil {
		return nil, err
	}
	r := s.recipe
	m, err := tune.Search{Candidates: s.finalists(d, best), Metric: r.Metric, Folds: r.Folds, Seed: r.Seed}.Fit(ctx, d)
	if err != nil {
		return nil, err
	}
	for _, c := range compared {
		c.Share = min(1, c.Share*(pilotFolds-1)/float64(max(1, m.Validation.Folds-1)))
		m.Candidates = append(m.Candidates, c)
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
		var machine model.Estimator = svm.SVC{C: c, Kernel: a.kernel}
		if s.Task() == model.Regression {
			machine = svm.SVR{C: c, Kernel: a.kernel}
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

// Approaches are compared on so many rows and folds, which tell accuracies apart by about half a percent.
const pilotRows, pilotFolds = 3000, 3

// compare scores each approach on a sample of d, with its kernel's default
// width and a low and a high c. It returns the best, and the scores.
func (s search) compare(ctx context.Context, d *data.Set, list []approach) (approach, []model.Candidate, error) {
	if len(list) == 1 {
		return list[0], nil, nil
	}
	order, err := s.recipe.plan().Shuffle(d, s.Task())
	if err != nil {
		return approach{}, nil, err
	}
	sample := d.Subset(slices.Sorted(slices.Values(order[:min(len(order), pilotRows)])))
	metric, err := metrics.Named(s.recipe.Metric)
	if err != nil {
		return approach{}, nil, err
	}
	pilot := tune.Search{Metric: metric.Name, Folds: pilotFolds, Seed: s.recipe.Seed}
	var owners []approach
	for _, a := range list {
		costs := []float64{0} // the default
		if a.kernel == (kernel.RBF{}) {
			costs = s.costs(sample, 1, 10)
		}
		pilot.Candidates = append(pilot.Candidates, s.candidates(a, costs...)...)
		owners = append(owners, slices.Repeat([]approach{a}, len(costs))...)
	}
	m, err := pilot.Fit(job.WithNotices(ctx, nil), sample)
	if err != nil {
		return list[0], nil, ctx.Err() // if it is more than the sample's fault, the search of all rows says so
	}
	best := -1
	for k, c := range m.Candidates {
		m.Candidates[k].Share *= float64(sample.Len()) / float64(d.Len())
		if c.Failure == "" && (best < 0 || metric.Better(c.Score, m.Candidates[best].Score)) {
			best = k
		}
	}
	return owners[best], m.Candidates, nil
}
