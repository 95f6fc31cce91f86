package model

import (
	"context"

	"github.com/kernfit/kernfit/data"
)

// A Sampler is a model that makes random draws. Call it through [Sample].
type Sampler interface {
	Model
	// Sample returns the draws as a table with named columns. A model of a
	// function needs the rows at, and gives a row for each and a column per draw.
	// A model of a density takes nil, and gives a row per draw.
	Sample(ctx context.Context, at *data.Set, s Sampling) (*data.Set, error)
}

// Sampling says what to draw. A model refuses what does not apply to it.
type Sampling struct {
	// Count is the number of draws. It defaults to 1.
	Count int
	Seed  uint64
	// Prior draws functions as they were before the model saw any target.
	Prior bool
	// Noise draws measurements of a function, and not the function itself.
	Noise bool
}

// A Preparer is a [Wrapper] that changes the rows on their way to the model inside.
type Preparer interface {
	// Prepare returns the rows of d as the inner model takes them.
	Prepare(ctx context.Context, d *data.Set) (*data.Set, error)
}

// A Restorer is a [Preparer] that may be able to turn prepared rows back.
type Restorer interface {
	// Restore returns the rows, with the columns that the wrapper takes, that d was prepared from.
	Restore(d *data.Set) (*data.Set, error)
}

// Sample draws from the [Sampler] that m is or wraps. The rows at, which may be
// nil, are prepared as for a prediction. Rows drawn from a density have the columns of the data.
func Sample(ctx context.Context, m Model, at *data.Set, s Sampling) (*data.Set, error) {
	if s.Count < 0 {
		return nil, data.Invalid("the number of draws is %d; it must be at least 1", s.Count)
	}
	if sampler, ok := m.(Sampler); ok {
		return sampler.Sample(ctx, at, s)
	}
	wrapper, ok := m.(Wrapper)
	if !ok {
		return nil, data.Invalid("this model has nothing to draw from; Gaussian processes and densities do")
	}
	if preparer, ok := m.(Preparer); ok && at != nil {
		var err error
		if at, err = preparer.Prepare(ctx, at); err != nil {
			return nil, err
		}
	}
	drawn, err := Sample(ctx, wrapper.Unwrap(), at, s)
	if restorer, ok := m.(Restorer); ok && err == nil && m.Estimator().Task() == Density {
		return restorer.Restore(drawn)
	}
	return drawn, err
}
