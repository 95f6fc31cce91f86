package auto

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/prep"
)

// noveltySteps whitens columns that are closely tied, as a machine's sensors are.
// A row that breaks the tie is then far from the others, though each of its values is usual.
func noveltySteps(ctx context.Context, d *data.Set) []prep.Step {
	const (
		// With fewer rows for each column, new rows would stray from the training rows' narrowest directions.
		rowsPerColumn = 50
		// thin is the reciprocal of the standard deviation along a direction that counts as a tie, in standardised columns.
		thin = 3
	)
	d, err := d.ForTraining(false)
	if err != nil || d.X.IsSparse() || d.X.Width()*rowsPerColumn > d.Len() {
		return nil
	}
	ctx = job.Quiet(ctx)
	if d, err = apply(ctx, d, prep.Encode{Alarms: true}); err != nil || len(d.Text) > 0 {
		return nil
	}
	whitening, err := prep.Whiten{}.Fit(ctx, d)
	if err != nil {
		return nil
	}
	p, _ := whitening.(*prep.Projection)
	// Whitening drops an exact tie, and so would hide its breach.
	if last := p.Axes.Len() - 1; last+1 < len(p.Mixed) || floats.Norm(p.Axes.Row(last).Values, 2) < thin {
		return nil
	}
	return []prep.Step{prep.Whiten{}}
}
