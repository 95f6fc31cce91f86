package calibrate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
)

// An observation is a figure of one held-out row.
type observation struct {
	value, weight float64
	positive      bool
}

type sample []observation

// lowerBound returns a value that a new row falls below with a chance of at
// most risk. A new row is as likely to take any of the n+1 places among n rows,
// so that is the ⌊risk·(n+1)⌋th least (Vovk, Gammerman and Shafer, 2005). Where
// there are not enough rows for that, it is the least.
func (s sample) lowerBound(risk float64) (bound float64, enough bool) {
	slices.SortStableFunc(s, func(a, b observation) int { return cmp.Compare(a.value, b.value) })
	total := 0.0
	for _, o := range s {
		total += o.weight
	}
	// The new row counts as one of mean weight, and as lying below all others.
	below := total / float64(len(s))
	allowed := risk * (total + below) * (1 + roundingSlack)
	for _, o := range s {
		if below += o.weight; below > allowed {
			return o.value, len(s) >= rowsNeeded(risk)
		}
	}
	return s[len(s)-1].value, true
}

// roundingSlack makes 1 − 0.9 as good as 0.1.
const roundingSlack = 1e-9

// rowsNeeded returns the least number of rows that bound a new one with the given risk.
func rowsNeeded(risk float64) int { return int(math.Ceil(min(1e15, (1-roundingSlack)/risk))) - 1 }

// stretch returns how much further out a normal distribution's quantile for the
// risk lies than that for the risk which the most extreme of n rows leaves. Both tails count.
func stretch(risk float64, n int) float64 {
	return math.Erfcinv(max(risk, 1e-15)) / math.Erfcinv(1/float64(n+1))
}

// fitIntervals sets the radius to a quantile of the held-out errors: cross-conformal prediction (Vovk, 2015).
func (m *Model) fitIntervals(ctx context.Context, d *data.Set, splits []model.Split) error {
	if _, err := d.ForTraining(true); err != nil { // an interval is for one target
		return err
	}
	m.Settings.Coverage = cmp.Or(m.Settings.Coverage, DefaultCoverage)
	if d.Groups == nil && d.Times == nil {
		splits = enoughSplits(splits)
	}
	predictions, err := heldOut(ctx, m.Settings.Base, d, splits)
	if err != nil {
		return err
	}
	var misses []miss
	for _, p := range predictions {
		for r, i := range p.rows {
			misses = append(misses, miss{p.Value[r], math.Abs(d.Target.Values[i] - p.Value[r]), d.Weight(i)})
		}
	}
	m.Growth, m.HeldOut = fitGrowth(misses), validation(d, predictions)
	s := make(sample, len(misses))
	for k, miss := range misses {
		s[k] = observation{value: -miss.size / m.Growth.at(miss.prediction), weight: miss.weight}
	}
	risk := 1 - m.Settings.Coverage
	bound, enough := s.lowerBound(risk)
	if m.Radius = math.Abs(bound); !enough {
		m.Radius *= stretch(risk, len(s))
		job.Notice(ctx, "a coverage of %v takes %d held-out rows to assure, and there are %d; the intervals assume normal errors beyond those",
			m.Settings.Coverage, rowsNeeded(risk), len(s))
	}
	return nil
}

// enoughSplits returns the first splits that hold out enough rows to fix a coverage of 0.95 within 0.003.
func enoughSplits(splits []model.Split) []model.Split {
	const enough = 6000
	rows := 0
	for k, split := range splits {
		if rows += len(split.Test); rows >= enough {
			return splits[:k+1]
		}
	}
	return splits
}

// validation returns the RMSE of the folds, or nil if it is not defined.
func validation(d *data.Set, held []fold) *model.Validation {
	var rows []int
	var values []float64
	for _, p := range held {
		rows, values = append(rows, p.rows...), append(values, p.Value...)
	}
	figure, err := metrics.RMSE.Figure(&model.Prediction{Rows: len(rows), Value: values}, d.Subset(rows))
	if err != nil || figure.Baseline == nil {
		return nil
	}
	return &model.Validation{Metric: metrics.RMSE.Name, Score: figure.Value, Baseline: *figure.Baseline, Folds: len(held), Rows: len(rows)}
}

func (m *Model) addIntervals(p *model.Prediction) {
	p.Coverage = m.Settings.Coverage
	p.Lower, p.Upper = model.Reuse(p.Lower, len(p.Value)), model.Reuse(p.Upper, len(p.Value))
	for i, value := range p.Value {
		radius := m.Radius * m.Growth.at(value)
		p.Lower[i], p.Upper[i] = value-radius, value+radius
	}
}
