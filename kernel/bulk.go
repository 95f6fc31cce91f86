package kernel

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
)

// wildRatio is how many times narrower than the whole column its bulk must be
// for the other cells to count as wild. Heavy tails stay well below it.
const wildRatio = 100

// withoutWild returns the columns' means and spreads, taken from the cells
// within three standard deviations where the few beyond are wild, as 999999 for
// "unknown" is. Those would otherwise squeeze all the others into one point.
func withoutWild(d *data.Set, mean, spread []float64) (bulkMean, bulkSpread []float64) {
	bulks, suspects, total := make([]bulk, len(mean)), []int{}, d.TotalWeight()
	for j := range bulks {
		if spread[j] > 0 && !d.IsCode(j) {
			bulks[j], suspects = newBulk(mean[j], spread[j], total), append(suspects, j)
		}
	}
	if d.X.IsSparse() && len(suspects) > 0 {
		addSparse(bulks, d)
	}
	// A bulk's sum of squares only grows. So most columns are cleared by their first few rows, and are read no further.
	for i := 0; i < d.Len() && len(suspects) > 0 && !d.X.IsSparse(); i++ {
		row, w := d.X.Row(i).Values, d.Weight(i)
		suspects = slices.DeleteFunc(suspects, func(j int) bool { return bulks[j].add(row[j], w) })
	}
	bulkMean, bulkSpread = slices.Clone(mean), slices.Clone(spread)
	for _, j := range suspects {
		b := bulks[j]
		m, s := b.mean/b.factor, math.Sqrt(b.squares/b.weight)/b.factor
		if rounding := 1e-12 * max(math.Abs(m), min(1, spread[j])); b.squares < b.enough && s > rounding && s*wildRatio < spread[j] {
			bulkMean[j], bulkSpread[j] = m, s
		}
	}
	return bulkMean, bulkSpread
}

func addSparse(bulks []bulk, d *data.Set) {
	zeros := slices.Repeat([]float64{d.TotalWeight()}, len(bulks))
	for i := range d.Len() {
		row, w := d.X.Row(i), d.Weight(i)
		for k, j := range row.Index {
			zeros[j] -= w
			bulks[j].add(row.Values[k], w)
		}
	}
	for j, w := range zeros {
		bulks[j].add(0, w)
	}
}

// A bulk has Welford's running sums of the cells from low to high, since it may be far from its column's mean for its width.
type bulk struct {
	low, high             float64
	factor                float64 // on each cell, so that the squares neither overflow nor vanish
	weight, mean, squares float64
	enough                float64 // the squares that clear the column
}

func newBulk(mean, spread, weight float64) bulk {
	_, exponent := math.Frexp(spread)
	factor := math.Ldexp(1, min(450-exponent, 1000))
	narrowest := spread * factor / wildRatio
	return bulk{low: mean - 3*spread, high: mean + 3*spread, factor: factor, enough: narrowest * narrowest * weight}
}

// add reports whether the bulk is now known to be too wide for any cell to be wild.
func (b *bulk) add(x, w float64) (cleared bool) {
	if b.squares < b.enough && w > 0 && x >= b.low && x <= b.high {
		before := x*b.factor - b.mean
		b.weight += w
		b.mean += before * (w / b.weight)
		b.squares += w * before * (x*b.factor - b.mean)
	}
	return b.squares >= b.enough
}

// TargetMoments returns the mean and standard deviation of a numeric target,
// without its [data.Set.Wild] values, and whether there are any.
func TargetMoments(d *data.Set) (mean, spread float64, wild bool) {
	values, rows := d.Target.Values, d.Wild(d.Target)
	if rows != nil {
		values = slices.Clone(values)
	}
	for _, i := range rows {
		values[i] = math.NaN()
	}
	y, _ := data.NewDense(d.Len(), 1, values) // a checked target has a value for each row
	means, spreads := y.Spreads(d.Weights)
	return means[0], spreads[0], rows != nil
}
