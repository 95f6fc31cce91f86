package reduce

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// A shrinking makes copies of one model at any size, and measures each against it.
type shrinking struct {
	full     model.Model
	original *model.Expansion
	pursuit  *pursuit // nil until a size needs it

	rows    *data.Set // nil for the support rows
	weights []float64
	before  *model.Prediction
	// worstClass is the largest share of one class's rows that the latest copy labels otherwise.
	worstClass float64
}

func newShrinking(ctx context.Context, m model.Model, d *data.Set) (*shrinking, error) {
	inner, ok := model.As[model.Expander](m)
	if !ok {
		return nil, data.Invalid("reduce: this model is not one sum over support rows; where it has a sum for each class, fit ovr(reduce(…))")
	}
	if _, distribution := inner.(model.Sampler); distribution {
		return nil, data.Invalid("reduce: a Gaussian process needs its rows for its uncertainty too; make it small with inducing=N")
	}
	s := &shrinking{full: m, original: inner.Support()}
	if _, stored := s.original.Kernel.(kernel.Precomputed); stored {
		return nil, data.Invalid("reduce: a model with a precomputed kernel does not know the kernel's values among its support rows")
	}
	var err error
	if d != nil {
		if s.rows, err = d.ForTraining(false); err != nil {
			return nil, err
		}
		s.weights = s.rows.Weights
	}
	s.before, err = s.predict(ctx, m)
	return s, err
}

func isCalibrated(m model.Model) bool {
	_, ok := model.As[*calibrate.Model](m)
	return ok
}

func (s *shrinking) predict(ctx context.Context, m model.Model) (*model.Prediction, error) {
	if s.rows != nil {
		return m.Predict(job.Quiet(ctx), s.rows)
	}
	inner, _ := model.As[model.Expander](m) // the support rows have been through the wrappers' preparation
	return inner.Predict(job.Quiet(ctx), s.original.Rows)
}

// to returns the model with at most so many terms.
func (s *shrinking) to(ctx context.Context, terms int) (*Model, error) {
	all := s.original.Rows.Len()
	m := &Model{Base: s.full, Terms: terms, Reduction: model.Reduction{From: all, Rows: s.before.Rows, AtSupport: s.rows == nil}}
	if s.worstClass = 0; terms >= all {
		return m, nil
	}
	var err error
	if s.pursuit == nil {
		if s.pursuit, err = newPursuit(ctx, s.original); err != nil {
			return nil, err
		}
	}
	smaller, err := s.pursuit.expansion(ctx, terms)
	if err != nil {
		return nil, err
	}
	if m.Base, err = withExpansion(s.full, smaller); err != nil {
		return nil, err
	}
	after, err := s.predict(ctx, m.Base)
	if err != nil {
		return nil, err
	}
	m.Reduction.Loss, s.worstClass = loss(s.before, after, s.weights), worstClass(s.before, after)
	return m, nil
}

// within returns a model that loses no more than limit. The loss does not fall
// with every term, so the size is only bracketed, to a sixteenth.
func (s *shrinking) within(ctx context.Context, limit float64) (*Model, error) {
	var enough *Model
	for tooFew, terms := 0, 1; ; {
		m, err := s.to(ctx, terms)
		switch {
		case err != nil:
			return nil, err
		case max(m.Reduction.Loss, s.worstClass/classLeeway) <= limit:
			enough = m
		default:
			tooFew = terms
		}
		switch {
		case enough == nil:
			terms = min(terms+(terms+1)/2, s.original.Rows.Len())
		case enough.Terms-tooFew > max(1, enough.Terms/16):
			terms = (tooFew + enough.Terms) / 2
		default:
			return enough, nil
		}
	}
}

// One class may lose classLeeway times the limit. A rare one could otherwise go altogether.
const classLeeway = 10

// worstClass takes the novel rows for a class too.
func worstClass(before, after *model.Prediction) (worst float64) {
	rows, changed := map[int]float64{}, map[int]float64{}
	for i := 0; i < before.Rows && before.Value == nil; i++ {
		class := answer(before, i)
		if rows[class]++; answer(after, i) != class {
			changed[class]++
		}
	}
	for class, count := range changed {
		worst = max(worst, count/rows[class])
	}
	return worst
}

// answer numbers the label of a row, or whether it is novel.
func answer(p *model.Prediction, i int) int {
	switch {
	case p.Class != nil:
		return p.Class[i]
	case p.Novel != nil && p.Novel[i]:
		return 1
	}
	return 0
}

// loss is [model.Reduction.Loss].
func loss(before, after *model.Prediction, weights []float64) float64 {
	changes := make([]float64, before.Rows)
	if before.Value == nil {
		for i := range changes {
			if answer(before, i) != answer(after, i) {
				changes[i] = 1
			}
		}
		return stat.Mean(changes, weights)
	}
	worst, values, targets := 0.0, make([]float64, before.Rows), len(before.Value)/before.Rows
	for t := range targets {
		for i := range values {
			values[i] = before.Value[i*targets+t]
			change := after.Value[i*targets+t] - values[i]
			changes[i] = change * change
		}
		// Predictions that hardly vary, as on one row, are measured against a small part of their size.
		const leastSpread = 1e-9
		mean, spread := stat.PopMeanStdDev(values, weights)
		if change := math.Sqrt(stat.Mean(changes, weights)); change > 0 {
			worst = max(worst, change/max(spread, leastSpread*max(math.Abs(mean), change)))
		}
	}
	return worst
}
