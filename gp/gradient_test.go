package gp

import (
	"math"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

func TestEveryEvidenceHasTheGradientOfItsDifferences(t *testing.T) {
	k := kernel.Sum{Terms: []kernel.Kernel{kernel.ARD{}, kernel.Product{Factors: []kernel.Kernel{kernel.RBF{}, kernel.Periodic{Period: 0.7}}}}}
	numbers := generate(1, 90, 2, noisyWave)
	repeated := numbers.Subset(append(data.Positions[int](0, 90), 3, 3, 8))
	repeated.Target.Values[92] += 0.2
	trainings := map[string]*training{}
	for name, r := range map[string]*Regression{"constant": {Kernel: k}, "fixed": {Kernel: k, Mean: Fixed(1)}, "trend": {Kernel: k, Mean: Trend}} {
		trainings[name], _, _ = r.prepare(withVariances(weighted(repeated)))
	}
	for name, classes := range map[string]int{"two classes": 2, "four classes": 4} {
		trainings[name], _, _ = (&Classification{Kernel: k}).prepare(weighted(generate(2, 90, 2, classOf(classes))), new([]string))
	}
	for name, fit := range trainings {
		for method, e := range map[string]evidence{"exact": fit.exact(fit.rows), "sparse": fit.sparse(fit.rows, fit.rows.Slice(0, 20))} {
			values := kernel.Values(fit.parameters)
			must(e.value(t.Context(), fit.prior.with(values)))
			gradient := must(e.gradient(t.Context()))
			for i, p := range fit.parameters {
				const step = 1e-2
				at := func(change float64) float64 {
					moved := slices.Clone(values)
					moved[i] *= math.Exp(change)
					return must(e.value(t.Context(), fit.prior.with(moved)))
				}
				if got, want := gradient[i]*p.Value, (at(step)-at(-step))/(2*step); !p.Fixed && !(math.Abs(got-want) < 5e-3*(1+math.Abs(want))) {
					t.Errorf("%s, %s: the slope by log %s (%d) is %v, want %v", name, method, p.Name, i, got, want)
				}
			}
		}
	}
}

func TestTheLogisticMixtureMatchesQuadrature(t *testing.T) {
	for _, variance := range []float64{1e-4, 1, 30, 2000} {
		for _, mean := range []float64{-12, -1, 0, 0.3, 5} {
			const step = 1e-3
			want := make([]float64, 3)
			for z := -9.0; z < 9; z += step {
				f, weight := mean+z*math.Sqrt(variance), step*math.Exp(-z*z/2)/math.Sqrt(2*math.Pi)
				want[0], want[1], want[2] = want[0]+weight*softplus(f), want[1]+weight*sigmoid(f), want[2]+weight*sigmoid(f)*sigmoid(-f)
			}
			a, b, c := expectLogistic(mean, variance)
			near(t, "means", []float64{a, b, c}, want, 2e-5)
		}
	}
}
