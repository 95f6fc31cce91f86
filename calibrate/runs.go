package calibrate

import (
	"math"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/data"
)

// inRuns groups the rows into runs of neighbours where each is much like the one before, as a sensor's
// readings are. Held out alone, such a row would have near copies to vouch for it, which a later one has not.
func inRuns(d *data.Set) *data.Set {
	const (
		// A run lasts so many times as long as it takes a column to forget its value.
		memories = 5
		// fewestRuns gives each of ten folds two.
		fewestRuns = 20
		// slight is a correlation that changes the rate of false alarms by little, and that 100 independent rows never reach.
		slight = 0.5
	)
	if d.Groups != nil || d.Times != nil || d.X.IsSparse() || d.Len() < 5*fewestRuns {
		return d
	}
	ρ := serialCorrelation(d.X)
	if !(ρ > slight) {
		return d
	}
	length := min(int(math.Ceil(memories/max(1-ρ, 1e-9))), d.Len()/fewestRuns)
	grouped := *d
	grouped.Groups = make([]string, d.Len())
	for i := range grouped.Groups {
		grouped.Groups[i] = strconv.Itoa(i / length)
	}
	return &grouped
}

// serialCorrelation returns the median, over the columns, of the correlation between a row and the next.
// It leaves out a column that never rises or never falls, by which the rows were merely sorted.
func serialCorrelation(x *data.Matrix) float64 {
	_, spread := x.Spreads(nil)
	squares, rises, falls := make([]float64, len(spread)), make([]bool, len(spread)), make([]bool, len(spread))
	for i := 1; i < x.Len(); i++ {
		before := x.Row(i - 1).Values
		for j, value := range x.Row(i).Values {
			step := (value - before[j]) / spread[j]
			squares[j], rises[j], falls[j] = squares[j]+step*step, rises[j] || step > 0, falls[j] || step < 0
		}
	}
	var correlations []float64
	for j := range spread {
		if rises[j] && falls[j] {
			correlations = append(correlations, 1-squares[j]/(2*float64(x.Len())))
		}
	}
	if correlations == nil {
		return 0
	}
	slices.Sort(correlations)
	return correlations[len(correlations)/2]
}
