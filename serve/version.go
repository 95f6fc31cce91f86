package serve

import (
	"context"
	"sync"
	"time"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/records"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/table"
)

// A version is a model, with all that is worked out once for it.
type version struct {
	number  int // 1 for the first model, and one more for each that follows
	loaded  time.Time
	model   model.Model
	summary model.Summary
	// outputs has the columns of a prediction with no extras.
	outputs  []records.Column
	coverage float64 // of its intervals, or 0
	// singles holds *single.
	singles sync.Pool
}

// A single reads and predicts requests of one row.
type single struct {
	*table.Single
	quick     model.RowFunc // nil for a model that has none
	predictor *model.Predictor
}

// predict returns nil for a bad row, whose error the long way gives with its place.
func (s *single) predict(ctx func() context.Context) *model.Prediction {
	if s.quick != nil {
		if p := s.quick(data.Vector{Values: s.Numbers}, s.Text); p != nil {
			return p
		}
	}
	p, err := s.predictor.Predict(ctx(), s.Numbers, s.Text...)
	if err != nil {
		return nil
	}
	return p
}

// Swap has m answer all later requests, while those in progress finish with the
// model that they began with. If m cannot predict, nothing changes.
func (h *Handler) Swap(ctx context.Context, m model.Model) error {
	if m == nil {
		return data.Invalid("there is no model to serve")
	}
	if err := model.Warm(ctx, m); err != nil {
		return err
	}
	v := &version{model: m, summary: m.Summary()}
	trial, err := v.try(job.Quiet(ctx))
	if err != nil {
		return data.Invalid("the model cannot predict: %w", err)
	}
	v.outputs, v.coverage = records.OfPrediction(trial, v.summary.Input.TargetKind, false).Columns, trial.Coverage
	v.singles.New = func() any {
		return &single{table.NewSingle(&v.summary.Input, h.options.Dialect), model.ForRows(m), model.NewPredictor(m)}
	}
	model.ForRows(m) // packs the support rows, which the first request would wait for
	for {
		old := h.current.Load()
		if v.number, v.loaded = 1, time.Now(); old != nil {
			v.number += old.number
		}
		if h.current.CompareAndSwap(old, v) {
			return nil
		}
	}
}

// try predicts a row of zeros or, since a kernel may refuse that one, no row.
func (v *version) try(ctx context.Context) (p *model.Prediction, err error) {
	input := v.summary.Input
	for _, rows := range []int{1, 0} {
		d := &data.Set{X: data.Zeros(rows, input.Width), Columns: input.Columns, Numbering: input.Numbering}
		for _, name := range input.Text {
			d.Text = append(d.Text, data.TextColumn{Name: name, Values: make([]string, rows)})
		}
		if p, err = v.model.Predict(ctx, d); err == nil {
			break
		}
	}
	return p, err
}

// inputs returns the number of columns that the model takes.
func (v *version) inputs() int { return v.summary.Input.Inputs() }

// named reports whether those columns have names.
func (v *version) named() bool { return v.summary.Input.Columns != nil || v.summary.Input.Width == 0 }
