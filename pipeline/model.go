package pipeline

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/prep"
)

// A Model is a fitted [Pipeline].
type Model struct {
	// Steps are those that were written.
	Steps []prep.Step `json:"steps,omitempty"`
	// Transforms starts with a [*prep.Encoding], and has all that rows go through.
	Transforms []prep.Transform `json:"transforms"`
	// Inner takes the prepared rows. Its summary names their columns.
	Inner model.Model `json:"inner"`
}

// Prepare returns the rows of d as the inner model takes them.
func (m *Model) Prepare(ctx context.Context, d *data.Set) (*data.Set, error) {
	for _, transform := range m.Transforms {
		var err error
		if d, err = transform.Apply(ctx, d); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// Predict implements [model.Model].
func (m *Model) Predict(ctx context.Context, d *data.Set, extras ...model.Extra) (*model.Prediction, error) {
	d, err := m.Prepare(ctx, d)
	if err != nil {
		return nil, err
	}
	p, err := m.Inner.Predict(ctx, d, extras...)
	restoreDensity(p, m.Transforms)
	return p, err
}

// ForRows implements [model.RowModel].
func (m *Model) ForRows(extras ...model.Extra) model.RowFunc {
	text := m.Summary().Input.Text
	f := pickText(model.ForRows(m.Inner, extras...), m.Inner.Summary().Input.Text, text)
	for _, transform := range slices.Backward(m.Transforms) {
		byRow, ok := transform.(prep.RowTransform)
		if !ok || f == nil {
			return nil
		}
		f = byRow.Before(f, text)
	}
	return f
}

// pickText gives f the wanted cells among those of all text columns, which transforms pass on as they are.
func pickText(f model.RowFunc, wanted, all []string) model.RowFunc {
	if f == nil || len(wanted) == 0 {
		return f
	}
	from, cells := make([]int, len(wanted)), make([]string, len(wanted))
	for k, name := range wanted {
		if from[k] = slices.Index(all, name); from[k] < 0 {
			return nil
		}
	}
	return func(x data.Vector, text []string) *model.Prediction {
		for k, j := range from {
			cells[k] = text[j]
		}
		return f(x, cells)
	}
}

// Estimator implements [model.Model].
func (m *Model) Estimator() model.Estimator {
	return Pipeline{Steps: m.Steps, Estimator: m.Inner.Estimator()}
}

// Summary is that of the inner model, with the columns before preparation.
func (m *Model) Summary() model.Summary {
	summary := m.Inner.Summary()
	summary.Input = m.Transforms[0].(*prep.Encoding).Input
	return summary
}

// Unwrap implements [model.Wrapper].
func (m *Model) Unwrap() model.Model { return m.Inner }

// Check implements [model.Checker].
func (m *Model) Check() error {
	if m.Inner != nil && len(m.Transforms) > 0 && !slices.Contains(m.Transforms, nil) && !slices.Contains(m.Steps, nil) {
		if _, ok := m.Transforms[0].(*prep.Encoding); ok {
			return nil
		}
	}
	return data.Invalid("a pipeline needs an encoding, all of its steps, and a model")
}
