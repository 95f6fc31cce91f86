package libsvm

import "slices"

// MarkCount is the length of [Model.DensityMarks].
const MarkCount = 10

// DensityMarks returns the marks of a one-class model from the scores of its
// training rows, by the binning of Que and Lin. The scores on each side of 0
// are cut into five bins of equal count, and the marks are the bins' middles.
// It returns nil where either side has fewer than five scores.
func DensityMarks(scores []float64) []float64 {
	const bins = MarkCount / 2
	scores = slices.Sorted(slices.Values(scores))
	zero, _ := slices.BinarySearch(scores, 0)
	outside, inside := scores[:zero], scores[zero:]
	if len(outside) < bins || len(inside) < bins {
		return nil
	}
	var edges [MarkCount + 1]float64
	for k := range bins {
		edges[k], edges[bins+1+k] = outside[k*len(outside)/bins], inside[(k+1)*len(inside)/bins-1]
	}
	marks := make([]float64, MarkCount)
	for k := range marks {
		marks[k] = (edges[k] + edges[k+1]) / 2
	}
	return marks
}

// normalShare returns the probability that a row with this score is no outlier: a tenth for each mark that it reaches.
func normalShare(marks []float64, score float64) float64 {
	const least = 0.001
	reached := slices.IndexFunc(marks, func(mark float64) bool { return score < mark })
	if reached < 0 {
		return 1 - least
	}
	return max(least, float64(reached)/MarkCount)
}
