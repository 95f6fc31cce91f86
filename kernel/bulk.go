package kernel

import (
	"math"

	"github.com/kernfit/kernfit/data"
)

// wildRatio is how many times narrower than the whole column its bulk must be
// for the other cells to count as wild. Heavy tails stay well below it.
const wildRatio = 100

// withoutWild returns the columns' means and variances, taken from the cells
// within three standard deviations where the few beyond are wild, as 999999 for
// "unknown" is. Those would otherwise squeeze all the others into one point.
func withoutWild(d *data.Set, mean, variance []float64) (bulkMean, bulkVariance []float64) {
	// Welford's running sums, since the bulk may be far from the mean for its width.
	type moments struct{ stored, weight, mean, squares float64 }
	bulk, total := make([]moments, len(mean)), 0.0
	add := func(j int, x, w float64) {
		if b, far := &bulk[j], x-mean[j]; w > 0 && far*far <= 9*variance[j] {
			before := x - b.mean
			b.weight += w
			b.mean += before * (w / b.weight)
			b.squares += w * before * (x - b.mean)
		}
	}
	for i := range d.Len() {
		row, w := d.X.Row(i), d.Weight(i)
		total += w
		for k, x := range row.Values {
			add(row.Column(k), x, w)
			bulk[row.Column(k)].stored += w
		}
	}
	bulkMean, bulkVariance = make([]float64, len(mean)), make([]float64, len(mean))
	for j := range bulk {
		add(j, 0, total-bulk[j].stored)
		bulkMean[j], bulkVariance[j] = mean[j], variance[j]
		if v := bulk[j].squares / bulk[j].weight; math.Sqrt(v) > ConstantSpread(bulk[j].mean) && v*wildRatio*wildRatio < variance[j] {
			bulkMean[j], bulkVariance[j] = bulk[j].mean, v
		}
	}
	return bulkMean, bulkVariance
}
