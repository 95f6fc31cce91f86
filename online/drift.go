package online

import (
	"errors"
	"math"
)

// errDiverged ends the learning, where any other error of a step only skips its row.
var errDiverged = errors.New("the descent has diverged")

// A Drift compares a regression's recent errors with those of having learned nothing. Gradient
// descent climbs along a kernel's negative eigenvalues, whatever the rate, and this is how that shows.
type Drift struct {
	// Start is the prediction before any row.
	Start float64 `json:"start"`
	// Worse is the recent share of rows with over twice the error of Start. Wild targets do not sway it.
	Worse float64 `json:"worse"`
}

// diverges takes in a target and its prediction.
func (d *Drift) diverges(y, prediction float64) bool {
	const recentRows, most = 100, 0.6 // a model that is only useless stays near 0.2
	if d.Worse *= 1 - 1.0/recentRows; math.Abs(y-prediction) > 2*math.Abs(y-d.Start) {
		d.Worse += 1.0 / recentRows
	}
	return d.Worse > most
}
