package online

import (
	"math"
	"slices"
)

// A Threshold is a low quantile of an [Alarm]'s recent log densities. That alone
// holds the rate on a steady stream. On one that drifts, or whose alarms come in
// runs, the quantile is moved until the alarms are back on their quota, as in
// adaptive conformal inference (Gibbs and Candès, 2021).
type Threshold struct {
	Level float64 `json:"level"`
	// Recent is a ring of the latest of Count log densities.
	Recent []float64 `json:"recent"`
	Count  int       `json:"count"`
	// Debt is the number of alarms above the quota.
	Debt float64 `json:"debt"`
	// Ringing says that the latest row was flagged.
	Ringing bool `json:"ringing"`

	lowest []float64 // scratch
}

const (
	// debtScale is the debt that divides the quantile by e. It is several times
	// the chance swing of the count, so that a steady stream is hardly steered.
	debtScale = 40
	// Debt is bounded, so that the quantile stays between 1/8 and 2 times the rate: no fault leaves the alarm deaf.
	leastDebt, mostDebt = -debtScale * math.Ln2, 3 * debtScale * math.Ln2
	// plainFault is how far below the level a row lies that is no chance event, if it follows an alarm.
	plainFault = 3
	// tieSlack keeps rounding from flagging rows that are all alike.
	tieSlack = 1e-9
)

// window returns the number of densities to remember: enough to hold 20 alarms, within bounds.
func window(rate float64) int { return int(min(max(20/rate, 1000), 200_000)) }

func (t *Threshold) observe(density, rate float64) {
	alarm := density < t.Level
	if t.Debt -= rate; alarm {
		t.Debt++
	}
	t.Debt = min(max(t.Debt, leastDebt), mostDebt)
	// A lasting fault counts once. Its rows would otherwise fill the tail, and set the level for a whole window.
	lasting := t.Ringing && density < t.Level-plainFault
	if t.Ringing = alarm; lasting {
		return
	}
	t.remember(density, rate)
	const updatesPerWindow = 32
	if t.Count%max(8, len(t.Recent)/updatesPerWindow) == 0 {
		t.update(rate)
	}
}

func (t *Threshold) remember(density, rate float64) {
	if size := window(rate); len(t.Recent) < size {
		t.Recent = append(t.Recent, density)
	} else {
		t.Recent[t.Count%size] = density
	}
	t.Count++
}

// update sets the level. A new density falls below the r-th lowest of n with probability r/(n + 1).
func (t *Threshold) update(rate float64) {
	const tailRows = 10
	n := len(t.Recent)
	rank := min(rate*math.Exp(-t.Debt/debtScale)*float64(n+1), float64(n))
	lowest := t.atLeast(min(n, max(tailRows, int(rank)+1)))
	if whole := int(rank); whole > 0 {
		below, above := lowest[whole-1], lowest[min(whole, n-1)]
		t.Level = below + (rank-float64(whole))*(above-below)
	} else { // beyond the lowest, the tail is taken to be exponential
		tail, scale := lowest[:min(n, tailRows)], 0.0
		for _, density := range tail {
			scale += (tail[len(tail)-1] - density) / float64(len(tail))
		}
		t.Level = tail[0] + scale*math.Log(rank)
	}
	t.Level = max(t.Level-tieSlack, logOf(0)+tieSlack)
}

// atLeast returns count or more of the lowest densities, sorted. It looks near the level first, which spares sorting the rest.
func (t *Threshold) atLeast(count int) []float64 {
	for reach := 0.125; ; reach *= 4 {
		t.lowest = t.lowest[:0]
		for _, density := range t.Recent {
			if density <= t.Level+reach {
				t.lowest = append(t.lowest, density)
			}
		}
		if len(t.lowest) >= count {
			slices.Sort(t.lowest)
			return t.lowest
		}
	}
}
