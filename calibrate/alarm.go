package calibrate

import (
	"cmp"
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

func (m *Model) fitAlarm(ctx context.Context, d *data.Set, splits []model.Split) error {
	m.Settings.FalseAlarm = cmp.Or(m.Settings.FalseAlarm, DefaultFalseAlarm)
	predictions, err := m.Settings.heldOut(ctx, d, splits)
	if err != nil {
		return err
	}
	var s sample
	for k, p := range predictions {
		for r, i := range splits[k].Test {
			s = append(s, observation{value: p.Score[r] * float64(d.Len()) / float64(len(splits[k].Train)), weight: d.Weight(i)})
		}
	}
	var enough bool
	if m.Threshold, enough = s.lowerBound(m.Settings.FalseAlarm); !enough {
		job.Notice(ctx, "a false-alarm rate of %v takes %d held-out rows to assure, and there are %d", m.Settings.FalseAlarm, rowsNeeded(m.Settings.FalseAlarm), len(s))
	}
	return nil
}

func (m *Model) raiseAlarms(p *model.Prediction) {
	p.Novel = make([]bool, len(p.Score))
	for i := range p.Score {
		p.Score[i] -= m.Threshold
		p.Novel[i] = p.Score[i] < 0
	}
}
