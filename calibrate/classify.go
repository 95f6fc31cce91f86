package calibrate

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/model"
)

// prober returns a function that fills p with the probabilities of row i. It is for one goroutine.
func (m *Model) prober() func(p []float64, s *pairScores, i int) {
	var coupler Coupler
	k, pairwise := len(m.Classes), make([]float64, len(m.Sigmoids))
	return func(p []float64, s *pairScores, i int) {
		n := 0
		for a := range k {
			for b := a + 1; b < k; b, n = b+1, n+1 {
				switch {
				case !s.knows(a):
					pairwise[n] = 0
				case !s.knows(b):
					pairwise[n] = 1
				default:
					pairwise[n] = m.Sigmoids[n].At(s.at(i, a, b))
				}
			}
		}
		if coupler.Couple(p, pairwise); m.Sharpness != 0 {
			sharpen(p, m.Sharpness)
		}
	}
}

// rowGrain returns how many rows of k classes make a task.
func rowGrain(k int) int { return max(8, par.Grain(8*k*k)) }

// batchScores bounds the pairwise scores that exist at once, to 32 MB.
const batchScores = 4 << 20

// classify predicts in batches, unless the caller wants all the pairwise scores anyway.
func (m *Model) classify(ctx context.Context, d *data.Set, extras []model.Extra) (*model.Prediction, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	k := len(m.Classes)
	if k == 2 || slices.Contains(extras, model.Pairwise) {
		return m.classifyBatch(ctx, d, extras)
	}
	extras = append(slices.Clip(extras), model.Pairwise)
	all := m.newPrediction(d.Len())
	size := max(1, batchScores/pairCount(k))
	for from := 0; from == 0 || from < d.Len(); from += size {
		batch := d
		if d.Len() > size {
			batch = d.Slice(from, min(from+size, d.Len()))
		}
		p, err := m.classifyBatch(ctx, batch, extras)
		if err != nil {
			return nil, err
		}
		copy(all.Class[from:], p.Class)
		copy(all.ClassScores[from*k:], p.ClassScores)
		copy(all.Probabilities[from*k:], p.Probabilities)
	}
	return all, nil
}

func (m *Model) classifyBatch(ctx context.Context, d *data.Set, extras []model.Extra) (*model.Prediction, error) {
	rule, err := m.rule()
	if err != nil {
		return nil, err
	}
	base, err := m.Base.Predict(ctx, d, extras...)
	if err != nil {
		return nil, err
	}
	scores, err := newPairScores(base, m.Classes)
	if err != nil {
		return nil, err
	}
	p := m.newPrediction(base.Rows)
	err = par.TryRanges(p.Rows, rowGrain(len(m.Classes)), func(from, to int) error {
		decide := m.decider(rule)
		for i := from; i < to; i++ {
			decide(p, &scores, i)
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return new(m.overlay(*base, p)), nil
}

// classifyRows is classify for one row at a time.
func (m *Model) classifyRows(extras []model.Extra) model.RowFunc {
	rule, err := m.rule()
	if err != nil || !slices.Equal(m.Base.Summary().Classes, m.Classes) {
		return nil
	}
	scores, _ := newPairScores(&model.Prediction{Classes: m.Classes}, m.Classes)
	decide, own, p := m.decider(rule), m.newPrediction(1), new(model.Prediction)
	pairwise := slices.Contains(extras, model.Pairwise)
	return model.ForRows(m.Base, append(slices.Clip(extras), model.Pairwise)...).Then(func(base *model.Prediction) *model.Prediction {
		scores.Prediction = base
		decide(own, &scores, 0)
		if *p = m.overlay(*base, own); !pairwise {
			p.Pairwise = nil
		}
		return p
	})
}

// newPrediction has room for what calibration gives n rows.
func (m *Model) newPrediction(n int) *model.Prediction {
	k := len(m.Classes)
	return &model.Prediction{Rows: n, Classes: m.Classes, Class: make([]int, n), ClassScores: make([]float64, n*k), Probabilities: make([]float64, n*k)}
}

// decider returns a function that fills in row i of p. It is for one goroutine.
func (m *Model) decider(rule rule) func(p *model.Prediction, s *pairScores, i int) {
	k, probe := len(m.Classes), m.prober()
	return func(p *model.Prediction, s *pairScores, i int) {
		probabilities, merit := p.Probabilities[i*k:(i+1)*k], p.ClassScores[i*k:(i+1)*k]
		probe(probabilities, s, i)
		rule(merit, probabilities)
		p.Class[i] = best(merit, s.Class[i])
	}
}

// overlay returns base with the labels and probabilities of calibrated.
func (m *Model) overlay(base model.Prediction, calibrated *model.Prediction) model.Prediction {
	base.Classes, base.Probabilities = m.Classes, calibrated.Probabilities
	if !m.BaseLabels {
		base.Class, base.ClassScores = calibrated.Class, calibrated.ClassScores
	}
	if len(m.Classes) == 2 {
		base.ClassScores = nil
	}
	return base
}

// best returns the position of the largest merit. Ties go to the preferred one.
func best(merit []float64, preferred int) int {
	for c, x := range merit {
		if x > merit[preferred] {
			preferred = c
		}
	}
	return preferred
}
