package auto

import (
	"cmp"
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

// A search is a supervised recipe without its estimate for new rows.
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
	if best.kernel == (kernel.RBF{}) {
		best.kernel = kernel.RBF{Gamma: tune.Auto}
	}
	r := s.recipe
	candidate := pipeline.Pipeline{Steps: best.steps, Estimator: r.calibrated(s.machine(tune.Auto, best.kernel))}
	m, err := tune.Search{Candidates: []model.Estimator{candidate}, Metric: r.Metric, Folds: r.Folds, Seed: r.Seed}.Fit(ctx, d)
	if err != nil {
		return nil, err
	}
	for _, c := range compared {
		c.Share = min(1, c.Share*(pilotFolds-1)/float64(max(1, m.Validation.Folds-1)))
		m.Candidates = append(m.Candidates, c)
	}
	return m, nil
}

func (s search) machine(c float64, k kernel.Kernel) model.Estimator {
	if s.Task() == model.Regression {
		return svm.SVR{C: c, Kernel: k}
	}
	return svm.SVC{C: c, Kernel: k}
}

// Approaches are compared on so many rows and folds, which tell accuracies apart by about half a percent.
const pilotRows, pilotFolds = 3000, 3

// compare scores each approach on a sample of d, with its kernel's default
// width and both a soft and a hard margin. It returns the best, and the scores.
func (s search) compare(ctx context.Context, d *data.Set, list []approach) (approach, []model.Candidate, error) {
	if len(list) == 1 {
		return list[0], nil, nil
	}
	order, err := s.recipe.plan().Shuffle(d, s.Task())
	if err != nil {
		return approach{}, nil, err
	}
	sample := d.Subset(slices.Sorted(slices.Values(order[:min(len(order), pilotRows)])))
	metric, err := metrics.Named(cmp.Or(s.recipe.Metric, metrics.Default(s.Task()).Name))
	if err != nil {
		return approach{}, nil, err
	}
	pilot := tune.Search{Metric: metric.Name, Folds: pilotFolds, Seed: s.recipe.Seed}
	var owners []approach
	for _, a := range list {
		for _, c := range s.pilotCosts(sample, a) {
			candidate := pipeline.Pipeline{Steps: a.steps, Estimator: s.recipe.calibrated(s.machine(c, a.kernel))}
			pilot.Candidates, owners = append(pilot.Candidates, candidate), append(owners, a)
		}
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

// pilotCosts returns the default c and, for the Gaussian kernel, one that is ten times as large.
func (s search) pilotCosts(d *data.Set, a approach) []float64 {
	if a.kernel != (kernel.RBF{}) {
		return []float64{0}
	}
	unit := 1.0
	if y, err := data.NewDense(d.Len(), 1, d.Target.Values); err == nil && s.Task() == model.Regression {
		_, variance := y.Moments(d.Weights)
		unit = math.Sqrt(variance[0])
	}
	return []float64{0, kernel.Tidy(10 * unit)}
}
