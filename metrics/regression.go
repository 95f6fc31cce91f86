package metrics

import (
	"cmp"
	"math"
	"slices"
)

func (s *sample) target(i int) float64 { return s.truth.Target.Values[i] }

// rootMeanSquare works in units of the largest term, whose square may not fit a float64.
func (s *sample) rootMeanSquare(f func(i int) float64) float64 {
	unit := 0.0
	for _, i := range s.rows {
		unit = max(unit, math.Abs(f(i)))
	}
	if unit == 0 {
		return 0
	}
	return unit * math.Sqrt(s.mean(func(i int) float64 { x := f(i) / unit; return x * x }))
}

// quantile returns the least target at or below which the given share of the weight lies.
func (s *sample) quantile(share float64) float64 {
	order := slices.SortedFunc(slices.Values(s.rows), func(i, j int) int { return cmp.Compare(s.target(i), s.target(j)) })
	below := 0.0
	for _, i := range order {
		if below += s.truth.Weight(i); below >= share*s.total {
			return s.target(i)
		}
	}
	return s.target(order[len(order)-1])
}

func rmse(s *sample) (value, baseline float64) {
	// Measuring from one of the targets makes the spread of equal ones exactly 0.
	origin := s.target(s.rows[0])
	mean := s.mean(func(i int) float64 { return s.target(i) - origin })
	return s.rootMeanSquare(func(i int) float64 { return s.target(i) - s.p.Value[i] }),
		s.rootMeanSquare(func(i int) float64 { return s.target(i) - origin - mean })
}

func mae(s *sample) (value, baseline float64) {
	median := s.quantile(0.5)
	return s.mean(func(i int) float64 { return math.Abs(s.target(i) - s.p.Value[i]) }),
		s.mean(func(i int) float64 { return math.Abs(s.target(i) - median) })
}

func r2(s *sample) (value, baseline float64) {
	residual, spread := rmse(s)
	return 1 - (residual/spread)*(residual/spread), 0
}

// coverage has no baseline: a trivial interval can cover whatever share is asked of it.
func coverage(s *sample) (value, baseline float64) {
	return s.share(func(i int) bool { return s.p.Lower[i] <= s.target(i) && s.target(i) <= s.p.Upper[i] }), math.NaN()
}

// intervalWidth has as its baseline the central range of the targets that covers as many of them.
func intervalWidth(s *sample) (value, baseline float64) {
	covered, _ := coverage(s)
	return s.mean(func(i int) float64 { return s.p.Upper[i] - s.p.Lower[i] }),
		s.quantile((1+covered)/2) - s.quantile((1-covered)/2)
}
