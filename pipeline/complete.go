package pipeline

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
)

// omitsRows reports a density of rows with missing numbers. The means that fill those would make a peak.
func (p plan) omitsRows(d *data.Set) bool { return p.encode.Density && d.CheckFinite() != nil }

// completeRows returns those of some rows that lack no number, or all if too few would be left.
func completeRows(ctx context.Context, d *data.Set, rows []int) []int {
	const rowsPerColumn = 10
	complete := slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return slices.ContainsFunc(d.X.Row(i).Values, math.IsNaN) })
	switch lacking := len(rows) - len(complete); {
	case lacking == 0:
	case len(complete) < min(lacking, rowsPerColumn*d.X.Width()):
		job.Notice(ctx, "only %d of the rows have every number, so missing cells count as their column's mean, and the density is too high there", len(complete))
		return rows
	default:
		job.Notice(ctx, "the density is fitted without %s with a missing number", words.Count(lacking, "row"))
	}
	return complete
}
