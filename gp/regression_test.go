package gp

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/risk"
)

var smooth = kernel.Scaled{Kernel: kernel.RBF{Length: 0.3}, Factor: 2}

func between(k kernel.Kernel, a, b *data.Set) *mat.Dense {
	m := mat.NewDense(a.Len(), b.Len(), nil)
	m.Apply(func(i, j int, _ float64) float64 { return k.Eval(a.Row(i), b.Row(j)) }, m)
	return m
}

// textbook conditions a process of mean 0 by the definitions, with gonum.
func textbook(k kernel.Kernel, noise []float64, train, test *data.Set) (mean []float64, covariance *mat.Dense, evidence float64) {
	c, cross, covariance := between(k, train, train), between(k, test, train), between(k, test, test)
	c.Add(c, mat.NewDiagDense(len(noise), noise))
	var alpha, means mat.VecDense
	var solved, explained mat.Dense
	y := mat.NewVecDense(train.Len(), train.Target.Values)
	must(0, errors.Join(alpha.SolveVec(c, y), solved.Solve(c, cross.T())))
	means.MulVec(cross, &alpha)
	explained.Mul(cross, &solved)
	covariance.Sub(covariance, &explained)
	logDet, _ := mat.LogDet(c)
	return means.RawVector().Data, covariance, -(mat.Dot(y, &alpha) + logDet + float64(train.Len())*math.Log(2*math.Pi)) / 2
}

func TestThePosteriorIsThatOfTheDefinition(t *testing.T) {
	train, test := withVariances(generate(1, 70, 2, noisyWave)), generate(2, 40, 2, noisyWave)
	// An unknown level is the limit of a constant term with ever more variance.
	broad := kernel.Sum{Terms: []kernel.Kernel{smooth, kernel.Scaled{Kernel: kernel.Const{}, Factor: 1e6}}}
	for mean, equivalent := range map[Mean]kernel.Kernel{Fixed(0): smooth, Constant: broad} {
		m := must(Regression{Kernel: smooth, Noise: new(0.01), Mean: mean}.Fit(t.Context(), train))
		means, covariance, evidence := textbook(equivalent, rowNoise(train, 0.01), train, test)
		p := must(m.Predict(t.Context(), test))
		near(t, "mean", p.Value, means, 1e-6)
		near(t, "covariance", mat.DenseCopyOf(must(m.Covariance(t.Context(), test))).RawMatrix().Data, covariance.RawMatrix().Data, 1e-6)
		for i := range test.Len() {
			variance := covariance.At(i, i)
			near(t, "variances", []float64{p.FunctionSD[i] * p.FunctionSD[i], p.SD[i] * p.SD[i]}, []float64{variance, variance + 0.01 + stat.Mean(train.Variances, nil)}, 1e-6)
		}
		if mean != Constant {
			near(t, "evidence", evidenceOf(m), []float64{evidence}, 1e-9)
		}
	}
}

func TestAWeightCountsAsRepeatedRowsInTheLikelihood(t *testing.T) {
	d := generate(1, 30, 1, noisyWave)
	twice := d.Subset(append(data.Positions[int](0, 30), data.Positions[int](0, 30)...))
	d.Weights = slices.Repeat([]float64{2}, 30)
	_, _, want := textbook(smooth, slices.Repeat([]float64{0.1}, 60), twice, twice)
	near(t, "evidence", evidenceOf(must(Regression{Kernel: smooth, Noise: new(0.1), Mean: Fixed(0)}.Fit(t.Context(), d))), []float64{want}, 1e-9)
}

func TestTheMeanEqualsRidge(t *testing.T) {
	train, test := generate(1, 200, 2, noisyWave), generate(2, 40, 2, noisyWave)
	for mean, intercept := range map[Mean]bool{Fixed(0): false, Constant: true} {
		process := must(Regression{Kernel: smooth, Noise: new(0.05), Mean: mean}.Fit(t.Context(), train))
		ridge := must(risk.Ridge{Kernel: smooth, Lambda: new(0.05), Intercept: &intercept}.Fit(t.Context(), train))
		near(t, string(mean), must(process.Predict(t.Context(), test)).Value, must(ridge.Predict(t.Context(), test)).Value, 1e-7)
	}
}

func TestALinearMeanGoesOnBeyondTheRows(t *testing.T) {
	d := generate(1, 150, 1, func(x []float64, r *rand.Rand) float64 { return 30*x[0] + math.Sin(40*x[0]) + 0.1*r.NormFloat64() })
	p := must(must(Regression{Mean: Trend}.Fit(t.Context(), d)).Predict(t.Context(), must(data.FromRows([][]float64{{5}}))))
	within(t, "the line", 150, p.Lower[0], p.Upper[0])
	within(t, "sd", p.SD[0], 1, 15)
}

func TestJitterIsAddedOnlyWhereNeededAndIsReported(t *testing.T) {
	var heard string
	ctx, exact := listening(t, &heard), func(x []float64, _ *rand.Rand) float64 { return wave(x) }
	interpolate := Regression{Kernel: smooth, Noise: new(0.0), Mean: Fixed(0)}
	if few := must(interpolate.Fit(ctx, generate(1, 5, 1, exact))); few.Evidence.Jitter != 0 || heard != "" {
		t.Errorf("5 rows got a jitter of %v and the notice %q", few.Evidence.Jitter, heard)
	}
	d := generate(1, 200, 1, exact)
	many := must(interpolate.Fit(ctx, d))
	within(t, "jitter", many.Evidence.Jitter, 1e-16, 1e-12)
	near(t, "mean", must(many.Predict(ctx, d)).Value, d.Target.Values, 1e-5)
	samePosterior(t, reloaded(many), many, d, 0)
	if !strings.Contains(heard, "jitter") {
		t.Errorf("the notices are %q", heard)
	}
}

func TestRepeatedInputsWithoutNoiseGiveTheirMean(t *testing.T) {
	d := must(data.FromRows([][]float64{{0}, {0}, {1}, {1}, {2}})).WithTarget(&data.Target{Values: []float64{1, 3, 5, 5, 0}})
	m := must(Regression{Kernel: smooth, Noise: new(0.0)}.Fit(t.Context(), d))
	near(t, "mean", must(m.Predict(t.Context(), d)).Value, []float64{2, 2, 5, 5, 0}, 1e-4)
}

func TestCopiesOfRowsDoNotHideTheNoise(t *testing.T) {
	copied := generate(1, 150, 1, noisyWave).Subset(append(data.Positions[int](0, 150), data.Positions[int](0, 50)...))
	within(t, "noise with copies", *must(Regression{}.Fit(t.Context(), copied)).Settings.Noise, 0.007, 0.02)

	rounded := generate(1, 400, 1, func(x []float64, r *rand.Rand) float64 {
		x[0] = math.Round(4 * x[0])
		return math.Round(x[0] + 2*r.NormFloat64())
	})
	within(t, "noise of rounded measurements", *must(Regression{}.Fit(t.Context(), rounded)).Settings.Noise, 3.3, 5)
}

func TestTinyAndConstantTargetsFit(t *testing.T) {
	for name, d := range map[string]*data.Set{
		"one row":  generate(1, 1, 2, noisyWave),
		"two rows": generate(1, 2, 2, noisyWave),
		"constant": generate(1, 50, 2, func([]float64, *rand.Rand) float64 { return 7 }),
		"zero":     generate(1, 50, 2, func([]float64, *rand.Rand) float64 { return 0 }),
	} {
		for _, e := range []model.Estimator{Regression{}, Regression{Kernel: kernel.ARD{}, Inducing: 10}, Linear{}} {
			p := must(must(e.Train(t.Context(), d)).Predict(t.Context(), d))
			near(t, name, p.Value, d.Target.Values, 2*p.SD[0]+1e-9)
		}
	}
}

func TestAddingRowsEqualsFittingAll(t *testing.T) {
	all, test := withVariances(weighted(generate(1, 120, 2, noisyWave))), generate(2, 20, 2, noisyWave)
	first := must(Regression{Kernel: kernel.ARD{}}.Fit(t.Context(), all.Slice(0, 50)))
	before := must(first.Predict(t.Context(), test))
	grown := must(must(reloaded(first).(*Regressor).Add(t.Context(), all.Slice(50, 51))).Add(t.Context(), all.Slice(51, 120)))
	whole := must(first.Settings.Fit(t.Context(), all))
	samePosterior(t, grown, whole, test, 1e-8)
	samePosterior(t, reloaded(grown), whole, test, 1e-8)
	near(t, "evidence", evidenceOf(grown), evidenceOf(whole), 1e-7)

	must(first.Add(t.Context(), test))
	near(t, "the first model", must(first.Predict(t.Context(), test)).SD, before.SD, 0)
}

func TestAddingAKnownRowWithoutNoiseGetsJitter(t *testing.T) {
	d := generate(1, 5, 1, noisyWave)
	again := d.Slice(0, 1)
	again.Target.Values[0]++
	m := must(must(Regression{Kernel: smooth, Noise: new(0.0)}.Fit(t.Context(), d)).Add(t.Context(), again))
	near(t, "mean", must(m.Predict(t.Context(), again)).Value, []float64{d.Target.Values[0] + 0.5}, 1e-3)
}

func TestDrawsHaveTheMeanAndCovarianceOfTheirProcess(t *testing.T) {
	const count = 20000
	train, at := generate(1, 12, 1, noisyWave), must(data.FromRows([][]float64{{0.2}, {0.25}, {0.25}, {1.3}}))
	line := kernel.Scaled{Kernel: kernel.Linear{}, Factor: 2}
	for _, c := range []struct {
		model.Estimator
		kernel kernel.Kernel
	}{
		{Regression{Kernel: smooth, Noise: new(0.3), Mean: Fixed(0)}, smooth},
		{Regression{Kernel: smooth, Noise: new(0.3), Mean: Fixed(0), Inducing: 12}, smooth},
		{Linear{Variance: 2, Noise: new(0.3), Mean: Fixed(0)}, line},
	} {
		m := must(c.Train(t.Context(), train))
		for _, s := range []model.Sampling{{Count: count}, {Count: count, Prior: true}, {Count: count, Noise: true}} {
			means, covariance, _ := textbook(c.kernel, rowNoise(train, 0.3), train, at)
			if s.Prior {
				means, covariance = make([]float64, 4), between(c.kernel, at, at)
			}
			if s.Noise {
				covariance.Add(covariance, mat.NewDiagDense(4, rowNoise(at, 0.3)))
			}
			drawn := must(model.Sample(t.Context(), m, at, s)).X
			for i := range 4 {
				near(t, "mean", []float64{stat.Mean(drawn.Row(i).Values, nil)}, means[i:i+1], 0.05)
				for j := range 4 {
					slack := 0.04 * math.Sqrt(covariance.At(i, i)*covariance.At(j, j))
					near(t, "covariance", []float64{stat.Covariance(drawn.Row(i).Values, drawn.Row(j).Values, nil)}, []float64{covariance.At(i, j)}, slack)
				}
			}
		}
	}
}

func TestBadSettingsAreRefusedWithTheirCause(t *testing.T) {
	d := generate(1, 60, 2, noisyWave)
	for cause, e := range map[string]model.Estimator{
		"noise is -1":                         Regression{Noise: new(-1.0)},
		`mean is "median"`:                    Regression{Mean: "median"},
		"inducing is -3":                      Regression{Inducing: -3},
		"give one of them":                    Regression{Inducing: 3, Exact: true},
		"restarts is -1":                      Regression{Restarts: new(-1)},
		"precomputed":                         Regression{Kernel: kernel.Precomputed{}},
		"not positive semidefinite":           Regression{Kernel: kernel.Scaled{Kernel: kernel.Tanh{Gamma: 5, Offset: -1}, Factor: 1}, Noise: new(1e-3)},
		"those that are: factor1, length1, n": Regression{Bounds: map[string][]float64{"period": {1, 2}}},
		"low below high":                      Regression{Bounds: map[string][]float64{"noise": {2, 1}}},
		"factor above 1":                      Regression{Priors: map[string][]float64{"noise": {2, 1}}},
		"linear already":                      Linear{Mean: Trend},
		"variance is -2":                      Linear{Variance: -2},
	} {
		if _, err := e.Train(t.Context(), d); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestIntervalsFromFewRowsCoverNewOnes(t *testing.T) {
	const fits = 20
	test, covered := generate(0, 200, 3, noisyWave), 0.0
	for seed := range uint64(fits) {
		p := must(must(Regression{Kernel: kernel.ARD{}, Restarts: new(0)}.Fit(t.Context(), generate(seed+1, 20, 3, noisyWave))).Predict(t.Context(), test))
		for i, y := range test.Target.Values {
			if p.Lower[i] <= y && y <= p.Upper[i] {
				covered++
			}
		}
	}
	within(t, "coverage", covered/fits/200, 0.9, 0.99)
}
