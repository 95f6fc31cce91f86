package smooth

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/model"
)

// A Regressor is a fitted [NadarayaWatson] or [LocalLinear]. It must not be changed or copied after its first use.
type Regressor struct {
	Bandwidth []float64 `json:"bandwidth"`
	Window    Window    `json:"window,omitempty"`
	Linear    bool      `json:"linear,omitempty"`
	Ridge     float64   `json:"ridge,omitempty"`
	Rows      *data.Set `json:"rows"`

	once  sync.Once
	err   error
	frame *frame
	local localFit
	size  float64
	// sums has the windows, and then the Gaussians that stand in where none of them reaches.
	sums [2]func() *gram.Parzen
	// Targets are summed from this one, so that an offset costs no digits.
	origin float64
}

// Estimator implements [model.Model].
func (m *Regressor) Estimator() model.Estimator {
	if m.Linear {
		return LocalLinear{Bandwidth: m.Bandwidth, Window: m.Window, Ridge: new(m.Ridge)}
	}
	return NadarayaWatson{Bandwidth: m.Bandwidth, Window: m.Window}
}

// Summary implements [model.Model].
func (m *Regressor) Summary() model.Summary { return summaryOf(m.Rows) }

// Check implements [model.Checker].
func (m *Regressor) Check() error {
	m.once.Do(func() { m.err = m.prepare() })
	return m.err
}

func (m *Regressor) prepare() (err error) {
	m.local = localFit{m.Linear, m.Ridge}
	if err := cmp.Or(checkKept(m.Rows, model.Regression), m.Window.check(), m.local.check()); err != nil {
		return err
	}
	if m.frame, err = newFrame(m.Rows.X, m.Bandwidth); err != nil {
		return err
	}
	points, err := m.frame.points(m.Rows)
	m.origin, m.size = roughMedians(dense(m.Rows.Target.Values, 1))[0], sizeOf(m.Rows)
	for k, window := range []Window{m.Window, Gaussian} {
		m.sums[k] = sync.OnceValue(func() *gram.Parzen {
			w := gram.Windows{Shape: window.profile(m.frame.width()), Points: points, Width: m.frame.width(), Weights: m.Rows.Weights}
			w.Values = m.local.moments(points, m.Rows.Target.Values, m.origin)
			return gram.NewParzen(w)
		})
	}
	return err
}

// Predict implements [model.Model]. It gives Value.
func (m *Regressor) Predict(ctx context.Context, d *data.Set, _ ...model.Extra) (*model.Prediction, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	points, err := m.frame.queries(m.Rows, d)
	if err != nil {
		return nil, err
	}
	width, values, left := m.frame.width(), make([]float64, d.Len()), data.Positions[int](0, d.Len())
	for k := 0; k < len(m.sums) && len(left) > 0; k++ {
		_, _, queries := dense(points, width).Subset(left).Arrays()
		err := m.sums[k]().Each(ctx, queries, nil, func(q int, logSum float64, means []float64) {
			if !math.IsInf(logSum, -1) {
				values[left[q]], left[q] = m.origin+m.local.value(queries[q*width:][:width], means, m.size*math.Exp(logSum)), -1
			}
		})
		if err != nil {
			return nil, err
		}
		left = slices.DeleteFunc(left, func(i int) bool { return i < 0 })
	}
	if i := slices.IndexFunc(values, func(y float64) bool { return !(math.Abs(y) <= math.MaxFloat64) }); i >= 0 {
		return nil, data.Invalid("%s: the prediction overflows; divide the target by a constant", d.Place(i))
	}
	return &model.Prediction{Rows: len(values), Value: values}, nil
}
