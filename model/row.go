package model

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/simd"
)

// A RowFunc predicts one row, whose columns are in the order of the training
// rows, into memory that its next call overwrites. It is for one goroutine.
//
// It returns nil for a row of which Predict has more to say, such as an error
// or a notice. A [Predictor] then calls Predict.
type RowFunc func(x data.Vector, text []string) *Prediction

// A RowModel has a way to predict one row that, with most kernels, allocates nothing. A type that
// embeds one and has its own Predict needs its own ForRows as well.
type RowModel interface {
	Model
	// ForRows returns a new function that agrees with Predict, or nil if this model's kernel or steps have none.
	ForRows(extras ...Extra) RowFunc
}

// ForRows returns the [RowFunc] of m, or nil if it has none.
func ForRows(m Model, extras ...Extra) RowFunc {
	if m, ok := m.(RowModel); ok {
		return m.ForRows(extras...)
	}
	return nil
}

// Then returns f followed by a step that gets its prediction. It returns nil for a nil f.
func (f RowFunc) Then(step func(*Prediction) *Prediction) RowFunc {
	if f == nil {
		return nil
	}
	return func(x data.Vector, text []string) *Prediction {
		if p := f(x, text); p != nil {
			return step(p)
		}
		return nil
	}
}

// A Reading turns the outputs of an expansion, one row after another, into a
// prediction, and so serves both Predict and ForRows. p has its Rows, and what
// the last call left there, which [Reuse] takes up. It may keep or change outputs.
type Reading func(p *Prediction, outputs []float64)

// Reuse returns values if they number n, and otherwise n new ones.
func Reuse[T any](values []T, n int) []T {
	if values == nil || len(values) != n {
		return make([]T, n)
	}
	return values
}

// Read returns the prediction that a reading makes of the outputs at the rows of d.
func (e *Expansion) Read(ctx context.Context, d *data.Set, read Reading) (*Prediction, error) {
	outputs, err := e.Evaluate(ctx, d)
	if err != nil {
		return nil, err
	}
	p := &Prediction{Rows: d.Len()}
	read(p, outputs)
	return p, nil
}

// ReadRows is [Expansion.Read] for one row at a time. It returns nil where [gram.Sums.NewSingle] does.
func (e *Expansion) ReadRows(read Reading) RowFunc {
	p := &Prediction{Rows: 1}
	return e.EachRow(func(_ *gram.Single, outputs []float64) *Prediction {
		read(p, outputs)
		return p
	})
}

// EachRow is [Expansion.Each] for one row at a time. It returns nil where [gram.Sums.NewSingle] does.
func (e *Expansion) EachRow(visit func(s *gram.Single, outputs []float64) *Prediction) RowFunc {
	if e.Check() != nil {
		return nil
	}
	single := e.sums.NewSingle()
	if single == nil {
		return nil
	}
	return func(x data.Vector, text []string) *Prediction {
		if !simd.Finite(x.Values) {
			return nil
		}
		outputs := single.At(x, text)
		if outputs == nil {
			return nil
		}
		if simd.AddScaled(outputs, e.Bias, 1); !simd.Finite(outputs) {
			return nil
		}
		return visit(single, outputs)
	}
}
