package tune

import (
	"context"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
)

// Search cross-validates candidates on the same folds, and fits the best to all
// rows. Ties go to the simpler one, and then to the earlier. A candidate that
// holds [Auto] enters with the best values that can be found for it.
type Search struct {
	Candidates []model.Estimator `json:"candidates"`
	// Metric is one of [metrics.Names]. It defaults to accuracy, RMSE or the mean log density.
	Metric string `json:"metric,omitempty"`
	// Folds and Seed make the [folds.Plan].
	Folds int    `json:"folds,omitempty"`
	Seed  uint64 `json:"seed,omitempty"`
}

// Task is that of the candidates.
func (s Search) Task() model.Task {
	if len(s.Candidates) == 0 || s.Candidates[0] == nil {
		return model.Classification
	}
	return s.Candidates[0].Task()
}

// Searches implements [model.Searcher].
func (Search) Searches() {}

// Train implements [model.Estimator].
func (s Search) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(s.Fit(ctx, d))
}

// Fit returns the winner's model. A candidate that fails is listed with its
// reason; the search fails only if all of them do.
func (s Search) Fit(ctx context.Context, d *data.Set) (*Model, error) {
	return s.FitBy(ctx, d, func(e model.Estimator) (model.Model, error) { return e.Train(ctx, d) })
}

// FitBy searches on d, and has the winner fitted by train, as to rows that d is a sample or a cheaper form of.
func (s Search) FitBy(ctx context.Context, d *data.Set, train func(model.Estimator) (model.Model, error)) (*Model, error) {
	c, err := s.contest(ctx, d)
	if err != nil {
		return nil, err
	}
	var entries, written []*entry
	for _, e := range s.Candidates {
		if !HasAuto(e) {
			written = append(written, &entry{estimator: e})
			entries = append(entries, written[len(written)-1])
			continue
		}
		tried, err := explore(ctx, c, e, s.plan())
		if err != nil {
			return nil, err
		}
		entries = append(entries, tried...)
	}
	if err := c.scoreAll(ctx, written); err != nil {
		return nil, err
	}
	m, err := c.crown(ctx, entries, train)
	if err != nil {
		return nil, err
	}
	if failed := slices.DeleteFunc(written, func(e *entry) bool { return e.err == nil }); len(failed) > 0 {
		job.Notice(ctx, "%d of %d candidates failed; the first: %v", len(failed), len(s.Candidates), failed[0].err)
	}
	return m, nil
}

func (s Search) plan() folds.Plan { return folds.Plan{Count: s.Folds, Seed: s.Seed} }

func (s Search) contest(ctx context.Context, d *data.Set) (*contest, error) {
	if len(s.Candidates) == 0 || slices.Contains(s.Candidates, nil) {
		return nil, data.Invalid("a search needs candidates, and none of them may be nil")
	}
	task := s.Task()
	for _, e := range s.Candidates {
		if e.Task() != task {
			return nil, data.Invalid("a search compares models of one task, but has candidates for %s and for %s", task, e.Task())
		}
	}
	metric, err := s.metric()
	if err != nil {
		return nil, err
	}
	classes, err := classesOf(d, task)
	if err != nil {
		return nil, err
	}
	splits, err := s.plan().Split(ctx, d, task)
	if err != nil {
		return nil, err
	}
	// A race starts with the first split, and in time the last one is most like the final fit.
	slices.Reverse(splits)
	return &contest{data: d, classes: classes, splits: splits, metric: metric, fullRows: trainingRows(splits)}, nil
}

func (s Search) metric() (metrics.Metric, error) {
	task := s.Task()
	if s.Metric == "" {
		m := metrics.Default(task)
		if m.Descriptive {
			return m, data.Invalid("no score tells a better %s model from a worse one, so there is nothing to search by; write the values, or leave them out", task)
		}
		return m, nil
	}
	m, err := metrics.Named(s.Metric)
	if err == nil && !m.Suits(task) {
		err = data.Invalid("the metric %s is for %s, but the search is for %s", m.Name, m.Task, task)
	}
	return m, err
}

// crown fits the best of the entries that were scored in full, or the next best
// if that fails. The fit starts from nothing, as one of the same settings would.
func (c *contest) crown(ctx context.Context, entries []*entry, train func(model.Estimator) (model.Model, error)) (*Model, error) {
	for _, e := range c.ranked(entries) {
		if e.share < 1 {
			continue
		}
		winner, err := train(e.estimator)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if e.err = err; err == nil {
			return &Model{Winner: winner, Candidates: candidates(entries), Validation: c.validation(e)}, nil
		}
	}
	// Data that suits no candidate gets the words that a plain fit would use.
	first := entries[slices.IndexFunc(entries, func(e *entry) bool { return e.err != nil })].err
	if len(entries) == 1 {
		return nil, first
	}
	return nil, fmt.Errorf("every candidate failed; the first: %w", first)
}

func (c *contest) validation(e *entry) model.Validation {
	v := model.Validation{Metric: c.metric.Name, Score: e.figure.Value, Folds: len(c.splits), Rows: len(c.layout(len(c.splits)).rows)}
	v.Forward = c.data.Times != nil
	if e.figure.Baseline != nil {
		v.Baseline = *e.figure.Baseline
	}
	return v
}

func candidates(entries []*entry) []model.Candidate {
	list := make([]model.Candidate, len(entries))
	for k, e := range entries {
		list[k] = model.Candidate{Estimator: e.estimator, Score: e.figure.Value, Share: e.share}
		if e.err != nil {
			list[k] = model.Candidate{Estimator: e.estimator, Failure: e.err.Error()}
		}
	}
	return list
}
