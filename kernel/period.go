package kernel

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/kernfit/kernfit/data"
)

// defaultPeriod returns the period of the target's strongest cycle along a
// single column. Without those it is so long that no two rows wrap round.
func defaultPeriod(d *data.Set) float64 {
	const fewRows = 8
	long := 8 * usualSize(d, SquaredDistance) / math.Sqrt(float64(d.X.Width()))
	if d.X.Width() != 1 || d.Target == nil || d.Target.Labels != nil || d.Len() < fewRows {
		return long
	}
	x := make([]float64, d.Len())
	for i := range x {
		x[i] = d.X.Row(i).At(0)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(x)))
	low, span := distinct[0], distinct[len(distinct)-1]-distinct[0]
	if len(distinct) < fewRows {
		return long
	}
	for i := range x {
		x[i] = (x[i] - low) / span
	}
	return span / strongestCycles(x, withoutTrend(x, d.Target.Values), len(distinct))
}

// withoutTrend returns y less its least-squares parabola in x, whose power would hide any cycle's.
func withoutTrend(x, y []float64) []float64 {
	remove := func(v, along []float64) {
		share := data.Vector{Values: v}.DotDense(along) / data.Vector{Values: along}.DotDense(along)
		data.Vector{Values: along}.AddTo(v, -share)
	}
	var basis [3][]float64
	y = slices.Clone(y)
	for degree := range basis {
		for _, at := range x {
			basis[degree] = append(basis[degree], math.Pow(at, float64(degree)))
		}
		for _, lower := range basis[:degree] {
			remove(basis[degree], lower)
		}
		remove(y, basis[degree])
	}
	return y
}

// strongestCycles returns the peak of y's periodogram over x in [0, 1], as a
// number of cycles from 1 to half the number of distinct places.
func strongestCycles(x, y []float64, places int) float64 {
	const bins, padding = 4, 8 // per place, and per cycle
	size := 1 << int(math.Ceil(math.Log2(float64(bins*min(places, 1<<15)))))
	series := make([]float64, size*padding)
	for i, at := range x {
		series[int(math.Round(at*float64(size)))] += y[i]
	}
	spectrum, peak := fourier.NewFFT(len(series)).Coefficients(nil, series), padding
	for f := padding; f < padding*min(places, size/bins)/2; f++ {
		if cmplx.Abs(spectrum[f]) > cmplx.Abs(spectrum[peak]) {
			peak = f
		}
	}
	return float64(peak) / padding
}
