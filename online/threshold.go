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
	// Ringing counts down the rows for which a plain fault is taken to be part of the last.
	Ringing int `json:"ringing"`
	// Excused counts the plain faults since it was last 0.
	Excused int `json:"excused"`

	lowest []float64 // scratch
}

const (
	// debtScale is the debt that divides the quantile by e, and creditScale the credit that multiplies it.
	// Both are above the chance swing of the count. Debt is dearer to act on, since real faults run it up.
	debtScale, creditScale = 40, 12
	// Debt is bounded, so that the quantile stays between 1/8 and 16 times the rate: no fault leaves the alarm deaf.
	leastDebt, mostDebt = -4 * creditScale * math.Ln2, 3 * debtScale * math.Ln2
	// plainFault is how far below the level a row lies that is hardly a chance event.
	plainFault = 3
	// longestGap is the most rows between two plain faults that are taken as one.
	longestGap = 25
	// tieSlack keeps rounding from flagging rows that are all alike.
	tieSlack = 1e-9
)

// window returns the number of densities to remember: enough to hold 20 alarms, within bounds.
func window(rate float64) int { return int(min(max(20/rate, 1000), 200_000)) }

// observe takes the density of a row. After patience rows, a fault that goes on is no longer an exception.
func (t *Threshold) observe(density, rate float64, patience int) {
	if density < t.Level {
		t.Debt = min(t.Debt+1-rate, mostDebt)
	} else if density > t.Level+2*tieSlack { // a sensor that stands still earns no credit
		t.Debt = max(t.Debt-rate, leastDebt)
	}
	// A lasting fault counts once. Its rows would otherwise fill the tail, and set the level for a whole window.
	if t.Ringing = max(0, t.Ringing-1); t.Ringing == 0 {
		t.Excused = 0
	}
	if density < t.Level-plainFault {
		t.Ringing, t.Excused = 1+int(min(longestGap, 1+0.25/rate)), t.Excused+1
		if t.Excused > 1 && t.Excused <= patience {
			return
		}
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

// update sets the level. However deep the debt, a gross fault is flagged.
func (t *Threshold) update(rate float64) {
	steered := rate * t.steering()
	lowest := t.atLeast(min(len(t.Recent), max(tailRows, int(max(rate, steered)*float64(len(t.Recent)+1))+1)))
	level := max(t.quantile(lowest, steered), t.quantile(lowest, rate)-2*plainFault)
	t.Level = max(level-tieSlack, logOf(0)+tieSlack)
}

// tailRows is the number of the lowest densities that a quantile beyond them is extrapolated from.
const tailRows = 10

// quantile returns the level that the given share of new densities fall below. For the r-th lowest of n, that is r/(n + 1).
func (t *Threshold) quantile(lowest []float64, share float64) float64 {
	n := len(t.Recent)
	rank := min(share*float64(n+1), float64(n))
	if whole := int(rank); whole > 0 {
		below, above := lowest[whole-1], lowest[min(whole, n-1)]
		return below + (rank-float64(whole))*(above-below)
	}
	tail, scale := lowest[:min(n, tailRows)], 0.0 // of an exponential tail
	for _, density := range tail {
		scale += (tail[len(tail)-1] - density) / float64(len(tail))
	}
	return tail[0] + scale*math.Log(rank)
}

func (t *Threshold) steering() float64 {
	if t.Debt < 0 {
		return math.Exp(-t.Debt / creditScale)
	}
	return math.Exp(-t.Debt / debtScale)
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
