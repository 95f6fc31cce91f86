package kernel

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
)

// WidestTies bounds the columns among which ties are sought.
const WidestTies = 200

const (
	// fewestTied is the rows in which a column must vary.
	fewestTied = 30
	// tiedShare is the most of its variance that a tied column keeps to itself: a correlation of 0.9 with one other.
	tiedShare = 0.19
	// exactShare is the least that it is taken to keep, so that rounding does not break an exact tie.
	exactShare = 1e-6
	// mostPartners bounds the columns that one follows.
	mostPartners = 12
	// tieWeight is a residual's spread beside a rescaled column's. At 1, the rounding in the shuttle data's ties
	// hid a tenth of its other faults. At 0.5, a broken tie among 20 columns began to be missed.
	tieWeight = 0.7
)

// FindTies finds the columns that closely follow earlier ones, as a machine's sensors do. It returns a sparse
// row for each, which ends at that column. Its product with a row of d is the residual there, which has
// no unit and a standard deviation of 0.7. The result is nil if there is no tie, or more than 200 columns.
//
// Whitening would fit all d² correlations, and so needs many rows for each
// column. This takes only the partners that chance cannot account for.
func FindTies(d *data.Set) *data.Matrix {
	width := d.X.Width()
	if width < 2 || width > WidestTies || d.Len() < fewestTied {
		return nil
	}
	correlation, spread, rows := correlations(d)
	starts, index, values := []int{0}, []int32(nil), []float64(nil)
	for j := range width {
		r := explain(correlation, j, rows)
		if r.share > tiedShare {
			continue
		}
		stretch := tieWeight / math.Sqrt(max(r.share, exactShare))
		for k, slope := range append(r.slopes, -1) {
			if slope != 0 {
				index, values = append(index, int32(k)), append(values, -slope*stretch/spread[k])
			}
		}
		starts = append(starts, len(values))
	}
	if values == nil {
		return nil
	}
	ties, _ := data.NewSparse(width, starts, index, values) // the shape is right by construction
	return ties
}

// correlations returns those of the columns, their standard deviations, and the number of rows that they rest on.
// A row with a wild cell is left out. Codes, and columns that seldom vary, are correlated with nothing.
func correlations(d *data.Set) (correlation [][]float64, spread []float64, rows int) {
	d = WithoutWildCells(d)
	columns := d.X.Profile(d.Weights)
	mean, factor, sums := columns.Mean, make([]float64, d.X.Width()), linalg.NewSymmetric(d.X.Width())
	for j, spread := range columns.Spread {
		if spread > 0 && !d.IsCode(j) && (1-columns.Share[j])*float64(d.Len()) >= fewestTied-1 {
			factor[j] = 1 / spread
		}
	}
	total := d.TotalWeight()
	_ = sums.AddSquares(context.Background(), d.Len(), func(i int, z []float64) { // only a context's end could fail it
		root := math.Sqrt(d.Weight(i) / total)
		for j, x := range d.X.Row(i).Dense(z[:len(mean)]) {
			z[j] = (x - mean[j]) * factor[j] * root
		}
	})
	correlation = make([][]float64, len(mean))
	for j := range correlation {
		for k := range correlation {
			correlation[j] = append(correlation[j], sums.At(max(j, k), min(j, k)))
		}
	}
	return correlation, columns.Spread, d.Len()
}

// WithoutWildCells returns the rows of d that ties are found among: its [Rescale.TameRows].
func WithoutWildCells(d *data.Set) *data.Set {
	var units Rescale
	if _, err := units.measure(d); err != nil {
		return d
	}
	return d.Subset(units.TameRows(d))
}

// TameRows lists the rows of d in which no measurement is 6 spreads or more from its Origin.
func (k Rescale) TameRows(d *data.Set) (tame []int) {
	const wild = 6
	for i := range d.Len() {
		row, isTame := d.X.Row(i), true
		for at, x := range row.Values {
			j := row.Column(at)
			isTame = isTame && (math.Abs(x-k.Origin[j])*k.Factor[j] < wild || d.IsCode(j))
		}
		if isTame {
			tame = append(tame, i)
		}
	}
	return tame
}

// A regression predicts a standardised column from the earlier ones, and leaves a share of its variance.
type regression struct {
	slopes []float64
	share  float64
}

// explain finds the regression of column j by forward selection.
func explain(correlation [][]float64, j, rows int) regression {
	// On n rows, a useless partner explains χ²/n of what is left, and χ² exceeds 25 less than once in a million.
	leastGain := max(0.05, 25/float64(rows))
	// Of each earlier column, own is the variance and joint the covariance with j, beyond the partners so far.
	own, joint := make([]float64, j), slices.Clone(correlation[j][:j])
	for k := range own {
		own[k] = correlation[k][k]
	}
	var directions [][]float64 // uncorrelated mixtures of the partners, of variance 1
	steps := []regression{{make([]float64, j), 1}}
	for len(steps) <= mostPartners && steps[len(steps)-1].share > exactShare {
		last := steps[len(steps)-1]
		best, gain := -1, leastGain*last.share
		for k, c := range joint {
			if own[k] > exactShare && c*c/own[k] > gain*(1+1e-9) { // of equal columns, the first
				best, gain = k, c*c/own[k]
			}
		}
		if best < 0 {
			break
		}
		direction := make([]float64, j)
		direction[best] = 1
		for _, earlier := range directions {
			floats.AddScaled(direction, -floats.Dot(earlier, correlation[best][:j]), earlier)
		}
		floats.Scale(1/math.Sqrt(own[best]), direction)
		slope := joint[best] / math.Sqrt(own[best])
		for k := range joint {
			along := floats.Dot(direction, correlation[k][:j])
			own[k], joint[k] = own[k]-along*along, joint[k]-slope*along
		}
		slopes := floats.AddScaledTo(make([]float64, j), last.slopes, slope, direction)
		directions, steps = append(directions, direction), append(steps, regression{slopes, last.share - gain})
	}
	// Among many alike, the last partners are those that suit these rows by chance, and new rows would stray further.
	least := max(steps[len(steps)-1].share, exactShare)
	return steps[slices.IndexFunc(steps, func(r regression) bool { return r.share <= max(least, min(1.4*least, tiedShare)) })]
}
