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
	for group := range s.groups() {
		side := &s.active[group]
		for k, v := range side.variables {
			slope := side.gradient[k] - multipliers[group]
			gap += max(slope*(s.beta[v]-s.finite(s.Lower[v])), slope*(s.beta[v]-s.finite(s.Upper[v])))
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
