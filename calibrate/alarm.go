package calibrate

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// A Leveled model is a novelty model whose score is a sum less a level, and
// whose scores are comparable between fits only as multiples of that level. A
// one-class SVM's grows with ν·n. Other models' scores are compared as they are.
type Leveled interface {
	// Level is positive. Minus Level is the score of a row that is like no other.
	Level() float64
}

func levelOf(m model.Model) (level float64, leveled bool) {
	if l, ok := model.As[Leveled](m); ok && l.Level() > 0 {
		return l.Level(), true
	}
	return 1, false
}

// leewayOf returns what a model has added to its scores for want of a calibration. It differs between fits.
func leewayOf(m model.Model) float64 {
	if l, ok := model.As[interface{ Leeway() float64 }](m); ok {
		return l.Leeway()
	}
	return 0
}

// relative is an estimator whose models give their scores in levels.
type relative struct {
	Base model.Estimator `json:"base"`
}

func init() { model.Register("relative", relative{}) } // for the tasks of a divided fit

func (r relative) Task() model.Task { return r.Base.Task() }

func (r relative) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	m, err := r.Base.Train(ctx, d)
	return model.Trained(relativeModel{m}, err)
}

type relativeModel struct{ model.Model }

func (m relativeModel) Predict(ctx context.Context, d *data.Set, extras ...model.Extra) (*model.Prediction, error) {
	p, err := m.Model.Predict(ctx, d, extras...)
	if err != nil {
		return nil, err
	}
	if scoreDensity(p); len(p.Score) != p.Rows {
		return nil, data.Invalid("calibrate: the novelty model gives no score to set a threshold on")
	}
	level, _ := levelOf(m.Model)
	floats.AddConst(-leewayOf(m.Model), p.Score)
	floats.Scale(1/level, p.Score)
	return p, nil
}

// fitAlarm sets the threshold to a quantile of the held-out scores.
func (m *Model) fitAlarm(ctx context.Context, d *data.Set, splits []model.Split) error {
	m.Settings.FalseAlarm = cmp.Or(m.Settings.FalseAlarm, DefaultFalseAlarm)
	risk := m.Settings.FalseAlarm
	predictions, err := heldOut(ctx, relative{m.Settings.Base}, d, splits)
	if err != nil {
		return err
	}
	trained, err := d.ForTraining(false)
	if err != nil {
		return err
	}
	own, err := relativeModel{m.Base}.Predict(job.Quiet(ctx), trained)
	if err != nil {
		return err
	}
	var held, seen sample
	for _, p := range predictions {
		for r, i := range p.rows {
			held = append(held, observation{value: p.Score[r], weight: d.Weight(i)})
		}
	}
	for i, score := range own.Score {
		seen = append(seen, observation{value: score, weight: trained.Weight(i)})
	}
	level, leveled := levelOf(m.Base)
	// The model's own rows matter where many are equal: they pass or fail as
	// one, and the folds' scores for them may all be a little higher.
	bound, _ := seen.lowerBound(risk)
	bound = min(bound, alarmBound(ctx, held, risk, leveled)) - roundingSlack
	if bound <= leastScore {
		return data.Invalid("calibrate: the density is 0 at more than %v of new rows, so no threshold gives that rate; use a window without an end", risk)
	}
	if leveled && bound < floor {
		// No threshold parts the rows that are like no other. A few are faults in the data, and should be flagged.
		if many, _ := held.lowerBound(maxStrays); many < floor && len(held) >= rowsNeeded(risk) {
			return data.Invalid("calibrate: over %v of the rows are like no other under this kernel, so no threshold gives the rate; widen the kernel", maxStrays)
		}
		job.Notice(ctx, "more than %v of the rows are like no other; such rows are flagged, and no others", risk)
		bound = floor
	}
	m.Threshold = bound*level + leewayOf(m.Base)
	return nil
}

const (
	// floor, in levels, is just above the score of a row that is like no other.
	floor = -1 + 1e-6
	// maxStrays is the largest share of such rows that is put down to the data, and not to the kernel.
	maxStrays = 0.1
)

// alarmBound returns the score that new rows fall below with the given risk.
func alarmBound(ctx context.Context, held sample, risk float64, leveled bool) float64 {
	least, enough := held.lowerBound(risk)
	if enough {
		return least
	}
	job.Notice(ctx, "a false-alarm rate of %v takes %d held-out rows to assure, and there are %d; the threshold is extrapolated",
		risk, rowsNeeded(risk), len(held))
	median, _ := held.lowerBound(0.5)
	bound := median - (median-least)*stretch(risk, len(held))
	if leveled {
		return max(bound, (least-1)/2)
	}
	return bound
}

// leastScore stands for the logarithm of a density of 0.
const leastScore = -1e300

// scoreDensity gives a density its logarithm as a score.
func scoreDensity(p *model.Prediction) {
	if p.Score == nil && p.LogDensity != nil {
		p.Score = make([]float64, p.Rows)
		for i, log := range p.LogDensity {
			p.Score[i] = max(log, leastScore)
		}
	}
}

func (m *Model) raiseAlarms(p *model.Prediction) {
	scoreDensity(p)
	p.Novel = model.Reuse(p.Novel, len(p.Score))
	for i := range p.Score {
		p.Score[i] -= m.Threshold
		p.Novel[i] = p.Score[i] < 0
	}
}
