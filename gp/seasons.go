package gp

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// A series is a target against time alone.
type series struct {
	*data.Set
	times []float64
	// span runs from the first time to the last. Step is the lower quartile of the gaps between different ones.
	start, span, step float64
}

func newSeries(d *data.Set, clock int) series {
	s := series{Set: d.WithX(d.X.Select([]int{clock}), d.Columns[clock:clock+1])}
	s.Text, s.Prepared, s.times = nil, true, d.X.Column(clock)
	distinct := slices.Compact(slices.Sorted(slices.Values(s.times)))
	gaps := make([]float64, len(distinct)-1)
	for k := range gaps {
		gaps[k] = distinct[k+1] - distinct[k]
	}
	slices.Sort(gaps)
	s.start, s.span, s.step = distinct[0], distinct[len(gaps)]-distinct[0], gaps[len(gaps)/4]
	return s
}

// periods lists the day, the week and the year, where the dates are dense and long enough to show them.
// It ends with 0, for a period to learn, if the strongest cycle is another and is more than chance.
func (s series) periods() (periods []float64) {
	const fewestCycles, overtones = 4, 4
	for _, period := range []float64{1, 7, 365.25} {
		if s.Columns[0].Kind == data.Date && period > 2*s.step && s.span > 1.25*period {
			periods = append(periods, period)
		}
	}
	resolved, err := kernel.Resolve(kernel.Periodic{}, s.Set)
	strongest, _ := resolved.(kernel.Periodic)
	cycles := s.span / strongest.Period
	explains := func(period float64) bool {
		overtone := math.Round(period / strongest.Period)
		return overtone <= overtones && math.Abs(overtone*s.span/period-cycles) < 1
	}
	if err == nil && cycles >= fewestCycles && !slices.ContainsFunc(periods, explains) && s.standsOut(cycles) {
		periods = append(periods, 0)
	}
	return periods
}

// standsOut reports whether the periodogram, at some number of cycles in the span, is far above that nearby.
// Against the whole spectrum, any series that wanders would seem to have a slow cycle.
func (s series) standsOut(cycles float64) bool {
	const (
		// Hann's window keeps a peak within nearest cycles of its place.
		nearest, farthest = 3.0, 12.0
		ratio             = 20
	)
	level, slope := stat.LinearRegression(s.times, s.Target.Values, s.Weights, false)
	power := func(cycles float64) float64 {
		var sum complex128
		for i, time := range s.times {
			phase := 2 * math.Pi * (time - s.start) / s.span
			sum += cmplx.Rect(s.Weight(i)*(s.Target.Values[i]-level-slope*time)*(1-math.Cos(phase)), phase*cycles)
		}
		return real(sum * cmplx.Conj(sum))
	}
	var nearby []float64
	for away := nearest; away <= farthest; away++ {
		if nearby = append(nearby, power(cycles+away)); cycles > away {
			nearby = append(nearby, power(cycles-away))
		}
	}
	return power(cycles) > ratio*stat.Mean(nearby, nil)
}
