package online

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
)

// errDiverged ends the learning, where any other error of a step only skips its row.
var errDiverged = errors.New("the descent has diverged, as it can where the kernel is not a Mercer kernel (see check-kernel); use another kernel, or a larger lambda")

// A Drift compares a regression's recent errors with those of having learned nothing. Gradient
// descent climbs along a kernel's negative eigenvalues, whatever the rate, and this is how that shows.
type Drift struct {
	// Start is the prediction before any row.
	Start float64 `json:"start"`
	// Reach is the farthest that a target has been from it.
	Reach float64 `json:"reach"`
	// Worse is the recent share of rows with over twice the error of Start. Wild targets do not sway it.
	Worse float64 `json:"worse"`
}

// diverges takes in a target and its prediction.
func (d *Drift) diverges(y, prediction float64) bool {
	const (
		recentRows, most = 100, 0.6 // a model that is only useless stays near 0.2
		// A prediction so many reaches out counts as so many rows, since f may run away in one corner only.
		runaway, runawayRows = 4, 15
	)
	d.Reach, d.Worse = max(d.Reach, math.Abs(y-d.Start)), d.Worse*(1-1.0/recentRows)
	switch {
	case math.Abs(prediction-d.Start) > runaway*d.Reach:
		d.Worse += runawayRows * 1.0 / recentRows
	case math.Abs(y-prediction) > 2*math.Abs(y-d.Start):
		d.Worse += 1.0 / recentRows
	}
	return d.Worse > most
}

// check reports a regression that is far worse on its own rows than Start. A short fit may end before [Drift.diverges] can tell.
func (d *Drift) check(ctx context.Context, m *Model, rows *data.Set) error {
	const most = 1.2
	values, err := m.Expansion.Evaluate(job.Quiet(ctx), rows)
	if err != nil {
		return err
	}
	y := rows.Target.Values
	if floats.Distance(y, values, 2) > most*floats.Distance(y, slices.Repeat([]float64{d.Start}, len(y)), 2) {
		return data.Invalid("norma: %w", errDiverged)
	}
	return nil
}
