package cli

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/smooth"
	"github.com/kernfit/kernfit/spec"
)

// distributionIn returns the density inside m. It takes prepared rows, and answers in the units of the data.
func distributionIn(m model.Model) (smooth.Distribution, error) {
	density, ok := model.As[smooth.Distribution](m)
	if !ok {
		return nil, data.Invalid("%s is no density; kde and histogram are", spec.Format(m.Estimator()))
	}
	changes := func(t prep.Transform) bool { return t != prep.Transform(prep.Raw{}) }
	steps, ok := model.As[*pipeline.Model](m)
	if !ok || !slices.ContainsFunc(steps.Transforms[1:], changes) {
		return density, nil
	}
	logVolume, reversible := steps.LogVolume()
	if !reversible || len(steps.Summary().Input.Text) > 0 {
		return nil, data.Invalid("this density's prepared columns cannot be turned back into the data's; fit it without steps, since it follows the data's scale by itself")
	}
	return restored{density, steps, math.Exp(logVolume)}, nil
}

// A restored density was fitted after steps that can be undone, which all keep a lone column's order.
type restored struct {
	smooth.Distribution
	steps  *pipeline.Model
	volume float64
}

func (r restored) Quantiles(ctx context.Context, levels ...float64) ([]float64, error) {
	values, err := r.Distribution.Quantiles(ctx, levels...)
	if err != nil {
		return nil, err
	}
	x, err := data.NewDense(len(values), 1, values)
	if err != nil {
		return nil, err
	}
	d, err := r.steps.Restore(&data.Set{X: x})
	if err != nil {
		return nil, err
	}
	for i := range values {
		values[i] = d.X.Row(i).At(0)
	}
	return values, nil
}

func (r restored) Grid(ctx context.Context, count int) (*smooth.Grid, error) {
	grid, err := r.Distribution.Grid(ctx, count)
	if err != nil {
		return nil, err
	}
	floats.Scale(r.volume, grid.Density)
	grid.Points, err = r.steps.Restore(grid.Points)
	return grid, err
}
