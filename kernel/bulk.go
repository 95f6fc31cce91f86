package kernel

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
)

// wildRatio is how many times narrower than the whole column its bulk must be
// for the other cells to count as wild. Heavy tails stay well below it.
const wildRatio = 100

// withoutWild returns the columns' means and variances, taken from the cells
// within three standard deviations where the few beyond are wild, as 999999 for
// "unknown" is. Those would otherwise squeeze all the others into one point.
func withoutWild(d *data.Set, mean, variance []float64) (bulkMean, bulkVariance []float64) {
	bulks, total := make([]bulk, len(mean)), totalWeight(d)
	// A bulk's sum of squares only grows. So most columns are cleared by their first few rows, and are read no further.
	cleared := func(j int) bool { return bulks[j].squares*wildRatio*wildRatio >= variance[j]*total }
	suspects := data.Positions[int](0, len(mean))
	for i := range d.Len() {
		row, w := d.X.Row(i), d.Weight(i)
		for k, j := range row.Index {
			if bulks[j].stored += w; !cleared(int(j)) {
				bulks[j].add(row.Values[k], w, mean[j], variance[j])
			}
		}
		if d.X.IsSparse() {
			continue
		}
		if i%64 == 0 {
			if suspects = slices.DeleteFunc(suspects, cleared); len(suspects) == 0 {
				break
			}
		}
		for _, j := range suspects {
			bulks[j].add(row.Values[j], w, mean[j], variance[j])
		}
	}
	bulkMean, bulkVariance = slices.Clone(mean), slices.Clone(variance)
	for j, b := range bulks {
		if d.X.IsSparse() {
			b.add(0, total-b.stored, mean[j], variance[j])
		}
		if v := b.squares / b.weight; !cleared(j) && math.Sqrt(v) > ConstantSpread(b.mean) && v*wildRatio*wildRatio < variance[j] {
			bulkMean[j], bulkVariance[j] = b.mean, v
		}
	}
	return bulkMean, bulkVariance
}

// A bulk has Welford's running sums, since it may be far from its column's mean for its width.
type bulk struct{ stored, weight, mean, squares float64 }

// add takes a cell if it is within three standard deviations of its column's mean.
func (b *bulk) add(x, w, mean, variance float64) {
	if far := x - mean; w > 0 && far*far <= 9*variance {
		before := x - b.mean
		b.weight += w
		b.mean += before * (w / b.weight)
		b.squares += w * before * (x - b.mean)
	}
}

// TargetMoments returns the mean and standard deviation of a numeric target,
// without its [data.Target.Wild] values, and whether there are any.
func TargetMoments(d *data.Set) (mean, spread float64, wild bool) {
	values, rows := d.Target.Values, d.Target.Wild()
	if rows != nil {
		values = slices.Clone(values)
	}
	for _, i := range rows {
		values[i] = math.NaN()
	}
	y, _ := data.NewDense(d.Len(), 1, values) // a checked target has a value for each row
	means, variances := y.Moments(d.Weights)
	return means[0], math.Sqrt(variances[0]), rows != nil
}
