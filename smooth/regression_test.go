package smooth_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/smooth"
)

func withTarget(d *data.Set, f func(random *rand.Rand, x []float64) float64) *data.Set {
	random, y := rand.New(rand.NewPCG(7, uint64(d.Len()))), make([]float64, d.Len())
	for i := range y {
		y[i] = f(random, d.X.Row(i).Values)
	}
	return d.WithTarget(&data.Target{Values: y})
}

func wave(random *rand.Rand, x []float64) float64 { return math.Sin(3*x[0]) + 0.2*random.NormFloat64() }

func TestLocalFitsAreWeightedLeastSquares(t *testing.T) {
	d, at := withTarget(generate(300, 1, normal), wave), []float64{-2.5, 0, 0.4, 2}
	means := must(fit(t, "nw(bandwidth=0.3)", d).Predict(t.Context(), rowsOf(1, at...))).Value
	lines := must(fit(t, "loclinear(bandwidth=0.3, ridge=0)", d).Predict(t.Context(), rowsOf(1, at...))).Value
	for k, x := range at {
		var weights []float64
		for _, v := range valuesOf(d) {
			weights = append(weights, math.Exp(-(v-x)*(v-x)/0.18))
		}
		intercept, slope := stat.LinearRegression(valuesOf(d), d.Target.Values, weights, false)
		near(t, "the mean", means[k], stat.Mean(d.Target.Values, weights), 1e-9)
		near(t, "the line", lines[k], intercept+slope*x, 1e-7)
	}
}

func TestLocalLinearReproducesAPlane(t *testing.T) {
	plane := func(_ *rand.Rand, x []float64) float64 { return 1e6 + 2*x[0] - 3*x[1] + x[2] }
	test := withTarget(generate(20, 3, func(random *rand.Rand, _ float64) float64 { return 2 * random.Float64() }), plane)
	for _, text := range []string{"loclinear(bandwidth=0.5, ridge=0)", "loclinear(bandwidth=1, window=tricube, ridge=0)"} {
		for i, y := range must(fit(t, text, withTarget(generate(100, 3, inUnitBox), plane)).Predict(t.Context(), test)).Value {
			near(t, text, y, test.Target.Values[i], 1e-4)
		}
	}
}

func TestGapsAndTailsGiveTheNearestTarget(t *testing.T) {
	d := rowsOf(1, 0, 1, 100, 101).WithTarget(&data.Target{Values: []float64{1, 2, 3, 4}})
	for _, text := range []string{"nw(0.1)", "nw(0.1, epanechnikov)", "nw(0.01, exponential)", "loclinear(0.1)", "loclinear(0.1, ridge=0)", "conditional(0.1, 0.1)"} {
		for i, y := range must(fit(t, text, d).Predict(t.Context(), rowsOf(1, -1e6, 40, 60, 1e4))).Value {
			near(t, text, y, float64(i+1), 1e-9)
		}
	}
}

func TestCrossValidationSmoothsAwayAnIrrelevantColumn(t *testing.T) {
	test := withTarget(generate(1000, 2, normal), wave)
	for _, text := range []string{"nw", "loclinear"} {
		m := fit(t, text, withTarget(generate(500, 2, normal), wave))
		h, rmse := inside[*smooth.Regressor](m).Bandwidth, must(metrics.RMSE.Score(must(m.Predict(t.Context(), test)), test))
		if h[0] > 0.25 || h[1] < 1 || rmse > 0.25 {
			t.Errorf("%s chooses %v, with the error %v", text, h, rmse)
		}
	}
}

func TestConditionalDensityIsAMixtureOfGaussians(t *testing.T) {
	m := must(smooth.Conditional{Bandwidth: []float64{1}, TargetBandwidth: 0.5}.Fit(t.Context(), rowsOf(1, 0, 2).WithTarget(&data.Target{Values: []float64{10, 13.37}})))
	const x = 0.6
	w := 1 / (1 + math.Exp(2*x-2)) // of the first row
	cdf := func(y float64) float64 {
		return (w*math.Erfc((10-y)*math.Sqrt2) + (1-w)*math.Erfc((13.37-y)*math.Sqrt2)) / 2
	}
	at := rowsOf(1, x, x, x).WithTarget(&data.Target{Values: []float64{10.3, -90, math.NaN()}})
	p := must(m.Predict(t.Context(), at))
	near(t, "the mean", p.Value[0], 10*w+13.37*(1-w), 1e-9)
	near(t, "the spread", p.SD[0], math.Sqrt(0.25+w*(1-w)*3.37*3.37), 1e-9)
	near(t, "the share in the interval", cdf(p.Upper[0])-cdf(p.Lower[0]), 0.95, 1e-5)
	near(t, "the log density far out", p.LogDensity[1], math.Log(w)-20000-math.Log(0.5*math.Sqrt(2*math.Pi)), 1e-9)
	near(t, "the distribution function", must(m.CDF(t.Context(), at))[0], cdf(10.3), 1e-5)
	for _, level := range []float64{0.001, 0.5, 0.8} {
		near(t, "the level of a quantile", cdf(must(m.Quantiles(t.Context(), at, level))[0][0]), level, 1e-5)
	}
	if !math.IsNaN(p.LogDensity[2]) {
		t.Errorf("a missing target has the log density %v", p.LogDensity[2])
	}
	drawn := must(m.Sample(t.Context(), at, model.Sampling{Count: 20000})).X.Row(1).Values
	near(t, "the mean of draws", stat.Mean(drawn, nil), p.Value[0], 0.04)
	near(t, "their spread", stat.StdDev(drawn, nil), p.SD[0], 0.03)
}

func TestConditionalDensityFindsBothBranches(t *testing.T) {
	root := func(random *rand.Rand, x []float64) float64 {
		return math.Copysign(math.Sqrt(x[0]), random.Float64()-0.3) + 0.03*random.NormFloat64()
	}
	uniform := func(random *rand.Rand, _ float64) float64 { return random.Float64() }
	m, at := inside[*smooth.ConditionalDensity](fit(t, "conditional", withTarget(generate(1000, 1, uniform), root))), []float64{0.25, 0.5, 0.8}
	for i, modes := range must(m.Modes(t.Context(), rowsOf(1, at...))) {
		if want := math.Sqrt(at[i]); !slices.EqualFunc(modes, []float64{want, -want}, func(a, b float64) bool { return math.Abs(a-b) < 0.05 }) {
			t.Errorf("the modes at %v are %v", at[i], modes)
		}
	}
	test := withTarget(generate(2000, 1, uniform), root)
	near(t, "the coverage", must(metrics.Coverage.Score(must(m.Predict(t.Context(), test)), test)), 0.96, 0.03)
}

func TestAStrayTargetDoesNotBlurAConditionalDensity(t *testing.T) {
	d := withTarget(generate(400, 1, normal), wave)
	want := inside[*smooth.ConditionalDensity](fit(t, "conditional", d)).Settings.TargetBandwidth
	d.Target.Values[0] = 9999
	near(t, "the bandwidth", inside[*smooth.ConditionalDensity](fit(t, "conditional", d)).Settings.TargetBandwidth, want, want/10)
}

func BenchmarkFitAndPredict(b *testing.B) {
	train, test := withTarget(generate(36000, 8, inUnitBox), wave), withTarget(generate(4000, 8, inUnitBox), wave)
	for _, text := range []string{"kde(0.1)", "kde(0.1, epanechnikov)", "kde(0.001)", "nw(0.1)", "loclinear(0.1)", "conditional(0.1, 0.1)"} {
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				must(fit(b, text, train).Predict(b.Context(), test))
			}
		})
	}
}

func TestAConditionalDensityFindsARelationThatBendsFast(t *testing.T) {
	inputs := generate(150, 1, func(random *rand.Rand, _ float64) float64 { return 100 * random.Float64() })
	d := withTarget(inputs, func(random *rand.Rand, x []float64) float64 { return math.Sin(x[0]) + 0.1*random.NormFloat64() })
	if h := must(smooth.Conditional{}.Fit(t.Context(), d)).Settings.Bandwidth[0]; h > 1 {
		t.Errorf("the bandwidth %v smooths away a wave of length 2π", h)
	}
}

// Usual quantiles come from tables, and the distribution function from the error function.
func TestAConditionalQuantileInvertsTheDistributionFunction(t *testing.T) {
	d := withTarget(generate(200, 1, normal), func(random *rand.Rand, x []float64) float64 { return x[0] + 30*float64(random.IntN(2)) })
	m, at := must(smooth.Conditional{Bandwidth: []float64{0.3}, TargetBandwidth: 0.1}.Fit(t.Context(), d)), rowsOf(1, 0.4)
	for _, level := range []float64{1e-12, 1e-6, 0.025, 0.3, 0.7, 0.975, 1 - 1e-6} {
		y := must(m.Quantiles(t.Context(), at, level))[0]
		got := must(m.CDF(t.Context(), at.WithTarget(&data.Target{Values: y})))[0]
		near(t, "the tail beyond a quantile, as a share of that asked for", min(got, 1-got)/min(level, 1-level), 1, 1e-6)
	}
}

func TestAWildTargetIsRefusedByItsRowUnlessTheBandwidthIsWritten(t *testing.T) {
	d := withTarget(generate(300, 1, normal), wave)
	d.Target.Values[41] = -9999
	for _, e := range []model.Estimator{smooth.NadarayaWatson{}, smooth.LocalLinear{}} {
		if _, err := e.Train(t.Context(), d); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "row 42:") {
			t.Errorf("%T: the error is %v", e, err)
		}
	}
	fit(t, "nw(bandwidth=0.3)", d)
}
