package gp

import (
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

var cubic = kernel.MapFunc(func(x data.Row) []float64 {
	at := x.At(0)
	return []float64{at, at * at, at * at * at}
})

func TestLinearRegressionEqualsTheProcessWithTheMatchingKernel(t *testing.T) {
	plain, test := weighted(generate(1, 80, 1, noisyWave)), generate(2, 20, 1, noisyWave)
	k := kernel.Scaled{Kernel: kernel.Explicit{Map: cubic}, Factor: 30}
	for _, train := range []*data.Set{plain, withVariances(plain)} {
		for _, mean := range []Mean{Fixed(0.5), Constant} {
			line := must(Linear{Basis: cubic, Variance: 30, Noise: new(0.05), Mean: mean}.Fit(t.Context(), train))
			process := must(Regression{Kernel: k, Noise: new(0.05), Mean: mean}.Fit(t.Context(), train))
			samePosterior(t, line, process, test, 1e-8)
			near(t, "intercept", []float64{line.Intercept()}, process.Mean.Bias, 1e-8)
		}
		line := must(Linear{Basis: cubic, Mean: Fixed(0)}.Fit(t.Context(), train))
		process := must(Regression{Kernel: kernel.Explicit{Map: cubic}, Mean: Fixed(0)}.Fit(t.Context(), train))
		near(t, "learned evidence", evidenceOf(line), evidenceOf(process), 0.01)
		samePosterior(t, line, process, test, 1e-3)
	}
}

func TestTheWeightsHaveTheTextbookPosterior(t *testing.T) {
	d := generate(1, 9000, 2, func(x []float64, r *rand.Rand) float64 { return 2*x[0] - x[1] + r.NormFloat64() })
	m := must(Linear{Variance: 0.5, Noise: new(4.0), Mean: Fixed(0)}.Fit(t.Context(), d))
	_, _, values := d.X.Arrays()
	x := mat.NewDense(d.Len(), 2, values)
	var covariance, mean mat.Dense
	covariance.Mul(x.T(), x)
	covariance.Scale(1/4.0, &covariance)
	covariance.Add(&covariance, mat.NewDiagDense(2, []float64{2, 2}))
	must(0, covariance.Inverse(&covariance))
	mean.Product(&covariance, x.T(), mat.NewVecDense(d.Len(), d.Target.Values))
	mean.Scale(1/4.0, &mean)
	near(t, "mean", m.Weights, mean.RawMatrix().Data, 1e-10)
	near(t, "covariance", mat.DenseCopyOf(must(m.WeightCovariance(t.Context()))).RawMatrix().Data, covariance.RawMatrix().Data, 1e-12)
}

func TestAWideColumnDoesNotHideANarrowOneFromALinearModel(t *testing.T) {
	for _, width := range []float64{1e2, 1e4} {
		d := generate(1, 100, 2, func(x []float64, r *rand.Rand) float64 {
			x[1] *= width
			return 2*x[0] + 0.1*r.NormFloat64()
		})
		line := must(Linear{}.Fit(t.Context(), d))
		process := must(Regression{Kernel: kernel.Linear{}}.Fit(t.Context(), d))
		near(t, "noise", []float64{*line.Evidence.Noise, *process.Evidence.Noise}, []float64{0.01, 0.01}, 0.005)
	}
}

func TestADateDoesNotDrownTheOtherColumns(t *testing.T) {
	d := generate(1, 30, 2, func(x []float64, _ *rand.Rand) float64 {
		x[1] += 1.7e9
		return x[0]
	})
	for _, k := range []kernel.Kernel{kernel.Linear{}, kernel.Sum{Terms: []kernel.Kernel{kernel.Linear{}, kernel.RBF{Length: 1e-3}}}} {
		m := must(Regression{Kernel: k}.Fit(t.Context(), d))
		near(t, "a new row", must(m.Predict(t.Context(), must(data.FromRows([][]float64{{2, 1.7e9}})))).Value, []float64{2}, 0.01)
	}
	var heard string
	must(Regression{Kernel: kernel.Linear{}, Mean: Fixed(0)}.Fit(listening(t, &heard), d))
	if !strings.Contains(heard, "standardize") {
		t.Errorf("with a plane that must pass through the origin, the notices are %q", heard)
	}
}
