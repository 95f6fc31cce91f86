package svm

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// A Detector is a fitted [OneClass].
type Detector struct{ Machines }

func (t *Detector) machines() *Machines {
	if t == nil {
		return nil
	}
	return &t.Machines
}

// Check implements [model.Checker].
func (t *Detector) Check() error { return t.check(1) }

// Level returns ρ, which the score has had taken off. Less their leeway, scores of different fits compare as multiples of it.
func (t *Detector) Level() float64 { return t.Leeway() - t.Expansion.Bias[0] }

// Leeway returns what has been added to every score.
func (t *Detector) Leeway() float64 { return leewayOf(t.Settings) }

// Predict implements [model.Model]. It gives Score and Novel. A row is novel
// when its score is below 0 by more than the fit's tolerance, so that rows on
// the boundary, which may be many where rows repeat, are never flagged by rounding.
func (t *Detector) Predict(ctx context.Context, d *data.Set, _ ...model.Extra) (*model.Prediction, error) {
	return t.Expansion.Read(ctx, d, t.flag)
}

// ForRows implements [model.RowModel].
func (t *Detector) ForRows(...model.Extra) model.RowFunc { return t.Expansion.ReadRows(t.flag) }

func (m *Machines) flag(p *model.Prediction, scores []float64) {
	p.Score, p.Novel = scores, model.Reuse(p.Novel, len(scores))
	for i, score := range scores {
		p.Novel[i] = score < -2*m.Expansion.Tolerance
	}
}
