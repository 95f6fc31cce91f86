package auto

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/tune"
)

// A search is a supervised recipe without its estimate for new rows.
type search struct {
	recipe Recipe
	// metric picks the winner. The estimate is given in the reported one.
	metric, reported metrics.Metric
	// balanced weights the classes equally, as the hinge loss would give up on
	// a rare one. Calibration restores their true shares.
	balanced bool
	// wild says that a few of a regression's targets are far beyond the others.
	wild bool
	// flag names the columns whose missing cells are [telling].
	flag []string
}

func (s search) Task() model.Task { return s.recipe.Task() }

func (search) Searches() {}

func (s search) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(s.fit(ctx, d))
}

const (
	// Approaches are compared on so many rows and folds, which tell accuracies apart by about half a percent.
	pilotRows, pilotFolds = 3000, 3
	// The numbers are searched on at most so many rows. Most rows of a regression
	// are support vectors, which makes its trials of a large c far slower.
	classificationRows, regressionRows = 50_000, 6000
)

func (s search) fit(ctx context.Context, d *data.Set) (*tune.Model, error) {
	d, err := d.ForTraining(true)
	if err != nil {
		return nil, err
	}
	s.flag = telling(d, s.Task())
	// A forecast learns nothing from undated rows, and so nothing from their being undated.
	if clocks := d.Clocks(); clocks != nil && !slices.Contains(s.flag, d.ColumnName(clocks[0])) {
		return s.forecast(ctx, d, clocks)
	}
	return s.choose(ctx, d)
}

// choose narrows the choice in up to three rounds, on ever more rows: the approach,
// its c and its kernel's width, and the score of that winner on all rows.
func (s search) choose(ctx context.Context, d *data.Set) (*tune.Model, error) {
	list, err := s.approaches(ctx, d)
	if err != nil {
		return nil, err
	}
	best, earlier, err := s.compare(ctx, d, list)
	if err != nil {
		return nil, err
	}
	finalists, err := s.finalists(ctx, d, best)
	if err != nil {
		return nil, err
	}
	m, err := s.decide(ctx, d, finalists)
	if err != nil {
		return nil, err
	}
	m.Candidates = append(m.Candidates, earlier...)
	return m, nil
}

// decide fits the best of the finalists to all rows.
func (s search) decide(ctx context.Context, d *data.Set, finalists []model.Estimator) (*tune.Model, error) {
	limit := classificationRows
	if s.Task() == model.Regression {
		limit = regressionRows
	}
	if d.Len() <= limit {
		return s.among(ctx, d, finalists, s.recipe.Folds)
	}
	sampled, err := s.onSample(ctx, d, limit, s.recipe.Folds, finalists)
	if err != nil {
		return nil, err
	}
	m, err := s.crown(ctx, d, sampled.Estimator())
	if err != nil {
		return nil, err
	}
	m.Candidates = append(m.Candidates, sampled.Candidates...)
	return m, nil
}

// crown fits and scores the one candidate that is left. Calibrating a regressor gives its RMSE for nothing.
func (s search) crown(ctx context.Context, d *data.Set, e model.Estimator) (*tune.Model, error) {
	if s.metric.Name == metrics.RMSE.Name && s.recipe.Folds == 0 {
		winner, err := e.Train(ctx, d)
		if err != nil {
			return nil, err
		}
		if c, ok := model.As[*calibrate.Model](winner); ok && c.HeldOut != nil {
			only := model.Candidate{Estimator: e, Score: c.HeldOut.Score, Share: float64(c.HeldOut.Folds) / folds.DefaultCount}
			return &tune.Model{Winner: winner, Candidates: []model.Candidate{only}, Validation: *c.HeldOut}, nil
		}
	}
	return s.among(ctx, d, []model.Estimator{e}, s.recipe.Folds)
}

// among fits the best of the candidates to d. It encodes categories and missing cells once, and not in each
// fold, so that the folds share their kernel values. That tells them nothing of the held-out targets.
func (s search) among(ctx context.Context, d *data.Set, candidates []model.Estimator, count int) (*tune.Model, error) {
	encoded, err := apply(job.Quiet(ctx), d, prep.Encode{Flag: s.flag})
	if err != nil {
		return nil, err
	}
	contest := tune.Search{Candidates: candidates, Metric: s.metric.Name, Folds: count, Seed: s.recipe.Seed}
	return contest.FitBy(ctx, encoded, func(e model.Estimator) (model.Model, error) { return e.Train(ctx, d) })
}

// sample returns a fair sample of at most so many rows.
func (s search) sample(d *data.Set, rows int) (*data.Set, error) {
	order, err := s.recipe.plan().Shuffle(d, s.Task())
	if err != nil {
		return nil, err
	}
	return d.Subset(slices.Sorted(slices.Values(order[:min(len(order), rows)]))), nil
}

// onSample searches a fair sample of at most so many rows. The candidates' shares are of the work on all of d.
func (s search) onSample(ctx context.Context, d *data.Set, rows, count int, candidates []model.Estimator) (*tune.Model, error) {
	sample, err := s.sample(d, rows)
	if err != nil {
		return nil, err
	}
	m, err := s.among(job.WithNotices(ctx, nil), sample, candidates, count)
	if err != nil {
		return nil, err
	}
	full := d.Len() * (cmp.Or(s.recipe.Folds, folds.DefaultCount) - 1)
	for k := range m.Candidates {
		m.Candidates[k].Share *= min(1, float64(sample.Len()*(m.Validation.Folds-1))/float64(full))
	}
	return m, nil
}

// compare scores each approach at its kernel's default width, with a low and a
// high c. It returns the best, and the scores.
func (s search) compare(ctx context.Context, d *data.Set, list []approach) (approach, []model.Candidate, error) {
	if len(list) == 1 {
		return list[0], nil, nil
	}
	var candidates []model.Estimator
	var owners []approach
	for _, a := range list {
		costs := []float64{0} // the default
		if a.kernel == (kernel.RBF{}) {
			costs = s.costs(d, 1, 10)
		}
		candidates = append(candidates, s.candidates(a, nil, costs...)...)
		owners = append(owners, slices.Repeat([]approach{a}, len(costs))...)
	}
	m, err := s.onSample(ctx, d, pilotRows, pilotFolds, candidates)
	if err != nil {
		return list[0], nil, ctx.Err() // if it is more than the sample's fault, the next round says so
	}
	best := -1
	for k, c := range m.Candidates {
		if c.Failure == "" && (best < 0 || s.metric.Better(c.Score, m.Candidates[best].Score)) {
			best = k
		}
	}
	return owners[best], m.Candidates, nil
}
