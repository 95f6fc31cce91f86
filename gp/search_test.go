package gp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

func learned(m *Regressor) []float64 {
	return append(kernel.Values(kernel.Parameters(m.Settings.Kernel)), *m.Settings.Noise)
}

func TestARDRanksTheTrueInputAboveItsNoisyCopy(t *testing.T) {
	for seed := range uint64(20) {
		d := generate(seed, 100, 3, func(x []float64, r *rand.Rand) float64 {
			x[1], x[2] = x[0]+0.1*r.NormFloat64(), r.NormFloat64()
			return math.Sin(2*math.Pi*x[0]) + 0.1*r.NormFloat64()
		})
		ranking := must(Regression{Kernel: kernel.ARD{}}.Fit(t.Context(), d)).Evidence.Relevance
		if len(ranking) != 3 || ranking[0].Column != "1" {
			t.Errorf("seed %d: the ranking is %v", seed, ranking)
		}
	}
}

func TestNoSmallChangeRaisesTheLearnedLikelihood(t *testing.T) {
	d := generate(1, 700, 2, noisyWave) // so many that the search has two subsamples
	m := must(Regression{Kernel: kernel.ARD{}}.Fit(t.Context(), d))
	for i := range learned(m) {
		for _, factor := range []float64{0.9, 1.1} {
			values := learned(m)
			values[i] *= factor
			moved := must(Regression{Kernel: kernel.With(m.Settings.Kernel, values), Noise: &values[len(values)-1]}.Fit(t.Context(), d))
			within(t, "gain", evidenceOf(moved)[0]-evidenceOf(m)[0], math.Inf(-1), 1e-3)
		}
	}
}

// The kernel is θ₀·exp(−θ₁‖x−y‖²/2) + θ₂ + θ₃·x·y, of Bishop's Pattern Recognition and Machine Learning.
func TestAKernelOfFourParametersIsWrittenSampledAndLearned(t *testing.T) {
	truth := kernel.Sum{Terms: []kernel.Kernel{
		kernel.Scaled{Kernel: kernel.RBF{Length: 0.02}, Factor: 1}, kernel.Scaled{Kernel: kernel.Const{}, Factor: 10}, kernel.Scaled{Kernel: kernel.Linear{}, Factor: 50},
	}}
	written, d := Regression{Kernel: truth, Noise: new(0.01), Mean: Fixed(0)}, generate(1, 400, 1, noisyWave)
	drawn := must(model.Sample(t.Context(), must(written.Fit(t.Context(), d)), d, model.Sampling{Prior: true, Noise: true}))
	_, _, d.Target.Values = drawn.X.Arrays()

	open := kernel.Sum{Terms: []kernel.Kernel{kernel.RBF{}, kernel.Const{}, kernel.Linear{}}}
	m := must(Regression{Kernel: open, Mean: Fixed(0)}.Fit(t.Context(), d))
	values := learned(m)
	within(t, "θ₀", values[0], 0.5, 2)
	within(t, "length", values[1], 0.017, 0.023)
	within(t, "noise", values[4], 0.008, 0.012)
	within(t, "gain over the truth", evidenceOf(m)[0]-evidenceOf(must(written.Fit(t.Context(), d)))[0], 0, 8)
}

func TestTrendAndSeasonAreFoundUnaidedAndForecast(t *testing.T) {
	level := func(day float64) float64 { return 300 + day*day/1e6 + 3*math.Sin(2*math.Pi*day/365.25) }
	series := func(seed uint64, rows int, from, days float64) *data.Set {
		return generate(seed, rows, 1, func(x []float64, r *rand.Rand) float64 {
			x[0] = from + days*x[0]
			return level(x[0]) + 0.3*r.NormFloat64()
		})
	}
	future := series(2, 50, 5000, 700)
	for _, season := range []kernel.Periodic{{Period: 365.25}, {}} {
		k := kernel.Sum{Terms: []kernel.Kernel{kernel.RBF{}, season}}
		p := must(must(Regression{Kernel: k}.Fit(t.Context(), series(1, 400, 0, 5000))).Predict(t.Context(), future))
		within(t, "RMSE", floats.Distance(p.Value, future.Target.Values, 2)/math.Sqrt(50), 0, 0.6)
	}
}

func TestAFastWaveIsNotTakenForNoise(t *testing.T) {
	d := generate(1, 1000, 1, func(x []float64, r *rand.Rand) float64 { return 3*x[0] + math.Sin(500*x[0]) + 0.2*r.NormFloat64() })
	within(t, "noise", *must(Regression{}.Fit(t.Context(), d)).Settings.Noise, 0.03, 0.05)
}

func TestAFixedMeanFarFromTheTargetsDoesNotHideTheNoise(t *testing.T) {
	within(t, "noise", *must(Regression{Mean: Fixed(-3e4)}.Fit(t.Context(), generate(1, 200, 1, noisyWave))).Settings.Noise, 0.007, 0.05)
}

func TestBoundsHoldAndPriorsPull(t *testing.T) {
	d, ard := generate(1, 80, 2, noisyWave), kernel.ARD{}
	free := learned(must(Regression{Kernel: ard}.Fit(t.Context(), d)))
	bounds := map[string][]float64{"noise": {0.1, math.Inf(1)}, "length": {0, 0.5}, "1": {0.01, 0.1}}
	near(t, "bounded", learned(must(Regression{Kernel: ard, Bounds: bounds}.Fit(t.Context(), d)))[1:], []float64{0.1, 0.5, 0.1}, 1e-4)

	pulled := func(factor float64) float64 {
		return learned(must(Regression{Kernel: ard, Priors: map[string][]float64{"noise": {0.2, factor}}}.Fit(t.Context(), d)))[3]
	}
	if noises := []float64{free[3], pulled(3), pulled(1.3), pulled(1.01), 0.2}; !slices.IsSorted(noises) || noises[3] < 0.19 {
		t.Errorf("ever tighter priors give the noises %v", noises)
	}
}

func TestANumberPicksOneOfTheParametersOfAName(t *testing.T) {
	k := kernel.Sum{Terms: []kernel.Kernel{kernel.ARD{}, kernel.RBF{}}}
	m := must(Regression{Kernel: k, Bounds: map[string][]float64{"length2": {70, 71}}}.Fit(t.Context(), generate(1, 80, 2, noisyWave)))
	within(t, "the first length", learned(m)[1], 0, 1)
	within(t, "the second length", learned(m)[4], 70, 71)
}
