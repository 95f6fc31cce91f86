package gp

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// An interval holds this share of new measurements, and reaches so many normal deviations to each side.
const coverage, deviations = 0.95, 1.959963984540054

func checkFactors(widen, weight float64) error {
	if !(min(widen, weight) >= 0) || math.IsInf(widen+weight, 1) {
		return data.Invalid("widen is %v and weight is %v; each must be a finite number above 0, or be left out", widen, weight)
	}
	return nil
}

// widening returns the factor by which intervals allow for the error of p values that were learned from
// the n rows of d: Akaike's √((n + p)/(n − p)) for the error of a new row, times Student's for not knowing
// its size. It returns 0, which leaves the setting out, where that is under 1%.
func widening(d *data.Set, learned int) float64 {
	const fewestDegrees = 2
	n := max(float64(d.Len()), floats.Sum(d.Weights))
	p := float64(learned + 1) // with the level
	degrees := max(n-p, fewestDegrees)
	factor := math.Sqrt((n+p)/degrees) * distuv.StudentsT{Sigma: 1, Nu: degrees}.Quantile((1+coverage)/2) / deviations
	if learned == 0 || factor < 1.01 {
		return 0
	}
	return math.Round(100*factor) / 100
}

// countLearned returns the number of parameters that were left out.
func countLearned(parameters []kernel.Parameter) (count int) {
	for _, p := range parameters {
		if !p.Fixed {
			count++
		}
	}
	return count
}
