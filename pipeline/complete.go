package pipeline

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
)

// A forecaster is an estimator that may take dated rows as a series.
type forecaster interface{ Forecasts() }

// learnable returns those of some rows, or of all for nil, that the plan learns from. It is nil if that is all of them.
// Means in place of missing cells would make a peak in a density, and put rows at the wrong time in a series.
func (p plan) learnable(ctx context.Context, d *data.Set, rows []int) []int {
	const rowsPerColumn = 10
	if omits := p.forecasts || p.encode.Density && p.encode.Flag == nil; !omits || d.CheckFinite() == nil {
		return nil
	}
	if p.encode.Drop != nil {
		d = d.WithoutColumns(p.encode.Drop)
	}
	what, lacks := "number", func(i int) bool { return slices.ContainsFunc(d.X.Row(i).Values, math.IsNaN) }
	if p.forecasts {
		clocks := d.Clocks()
		what, lacks = "date", func(i int) bool { return clocks != nil && math.IsNaN(d.X.Row(i).At(clocks[0])) }
	}
	if rows == nil {
		rows = data.Positions[int](0, d.Len())
	}
	complete := slices.DeleteFunc(slices.Clone(rows), lacks)
	switch lacking := len(rows) - len(complete); {
	case lacking == 0:
	case len(complete) < min(lacking, rowsPerColumn*d.X.Width()):
		job.Notice(ctx, "only %d of the rows have every %s, so missing cells count as their column's mean, which distorts the fit there", len(complete), what)
	default:
		job.Notice(ctx, "the model is fitted without %s with a missing %s", words.Count(lacking, "row"), what)
		return complete
	}
	return nil
}
