package qp

import (
	"math"

	"github.com/kernfit/kernfit/internal/simd"
)

func (s *solver) gapIsClosed() bool {
	return s.Gap > 0 && s.gap() <= s.Gap*math.Abs(s.objective())
}

// gap is the duality gap of the active variables. An infinite bound counts as
// the largest coefficient, since any bound from there on has the same solution.
func (s *solver) gap() (gap float64) {
	multipliers := s.multipliers()
	for group, side := range s.active {
		for k, v := range side.variables {
			if slope := side.gradient[k] - multipliers[group]; slope > 0 {
				gap += slope * (s.beta[v] - s.finite(s.Lower[v]))
			} else {
				gap -= slope * (s.finite(s.Upper[v]) - s.beta[v])
			}
		}
	}
	return gap
}

func (s *solver) finite(bound float64) float64 {
	if math.IsInf(bound, 0) {
		return math.Copysign(s.peak, bound)
	}
	return bound
}

// objective is exact when no rows are dropped, and an estimate otherwise.
func (s *solver) objective() float64 {
	return simd.Dot(s.coefficient, s.product)/2 - simd.Dot(s.beta, s.Target)
}
