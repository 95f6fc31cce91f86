package calibrate

import (
	"cmp"
	"math"
	"slices"
)

// A Growth makes the width of an interval follow the prediction v, as the errors
// of prices, counts and durations do. It multiplies the radius by max(Least, Offset + Slope·v).
type Growth struct {
	Offset float64 `json:"offset"`
	Slope  float64 `json:"slope"`
	Least  float64 `json:"least"`
}

// at returns the factor for a prediction. A nil Growth has 1 everywhere.
func (g *Growth) at(v float64) float64 {
	if g == nil {
		return 1
	}
	return max(g.Least, g.Offset+g.Slope*v)
}

// A miss is a held-out row's prediction and absolute error.
type miss struct{ prediction, size, weight float64 }

// fitGrowth draws a line through the medians of the lowest and the highest third of the predictions,
// which wild errors do not sway. It returns nil unless their errors differ by more than chance would make them.
func fitGrowth(misses []miss) *Growth {
	const (
		fewRows = 60
		// On n rows, the logarithm of the ratio of those errors has a standard error of about 2.9/√n.
		chance = 3 * 2.9
		// slight is a ratio that is not worth a model.
		slight = 1.2
	)
	n := len(misses)
	if n < fewRows {
		return nil
	}
	slices.SortStableFunc(misses, func(a, b miss) int { return cmp.Compare(a.prediction, b.prediction) })
	low, high := medianMiss(misses[:n/3]), medianMiss(misses[n-n/3:])
	least, most := min(low.size, high.size), max(low.size, high.size)
	if !(least > 0 && high.prediction > low.prediction && math.Log(most/least) > max(chance/math.Sqrt(float64(n)), math.Log(slight))) {
		return nil
	}
	usual := (least + most) / 2
	slope := (high.size - low.size) / (high.prediction - low.prediction) / usual
	return &Growth{Offset: low.size/usual - slope*low.prediction, Slope: slope, Least: least / usual}
}

func medianMiss(misses []miss) (median miss) {
	var predictions, sizes sample
	for _, m := range misses {
		predictions = append(predictions, observation{value: m.prediction, weight: m.weight})
		sizes = append(sizes, observation{value: m.size, weight: m.weight})
	}
	median.prediction, _ = predictions.lowerBound(0.5)
	median.size, _ = sizes.lowerBound(0.5)
	return median
}
