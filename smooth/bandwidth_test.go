package smooth_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/smooth"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/table"
)

func readCase(t *testing.T, name string) *data.Set {
	return must(table.Read(t.Context(), "../testdata/cases/"+name+".csv", table.Options{NoTarget: true})).Set
}

func bandwidth(t *testing.T, text string, d *data.Set) []float64 {
	t.Helper()
	return inside[*smooth.Density](fit(t, text, d)).Settings.Bandwidth
}

func TestKDETails(t *testing.T) {
	for suffix, text := range map[string]string{"": "kde(bandwidth=0.25)", "-2d": "kde(bandwidth=0.1)"} {
		got := must(fit(t, text, readCase(t, "kde-tails/train"+suffix)).Predict(t.Context(), readCase(t, "kde-tails/test"+suffix))).LogDensity
		for i, want := range valuesOf(readCase(t, "kde-tails/expected"+suffix)) {
			near(t, "the log density", got[i], want, 1e-9*max(1, math.Abs(want)))
		}
	}
}

func TestKDEBandwidth(t *testing.T) {
	for name, want := range map[string]float64{"unit": 0.561695, "small": 0.000561695, "large": 561.695, "tied": 0.838394} {
		for _, text := range []string{"kde", "kde(bandwidth=silverman)"} {
			near(t, name, bandwidth(t, text, readCase(t, "kde-bandwidth/"+name))[0], want, 1e-5*want)
		}
	}
	for _, rule := range smooth.Rules() {
		text := "kde(rule=" + string(rule) + ")"
		unit := bandwidth(t, text, readCase(t, "kde-bandwidth/unit"))[0]
		near(t, text, bandwidth(t, text, readCase(t, "kde-bandwidth/large"))[0], 1000*unit, unit)
		if h := bandwidth(t, text, readCase(t, "kde-bandwidth/tied"))[0]; h < 0.004 {
			t.Errorf("%s gives ties the bandwidth %v", text, h)
		}
		if _, err := must(spec.Parse(text)).Train(t.Context(), readCase(t, "kde-bandwidth/constant")); err == nil || !strings.Contains(err.Error(), "no spread") {
			t.Errorf("%s on constant rows: %v", text, err)
		}
	}
}

// The figures are SciPy's gaussian_kde, NumPy's histogram, and the equation of Sheather and Jones summed over all pairs.
func TestRulesMatchOtherTools(t *testing.T) {
	unit := readCase(t, "kde-bandwidth/unit")
	near(t, "Scott's bandwidth", bandwidth(t, "kde(rule=scott)", unit)[0], 0.62410577, 1e-6)
	near(t, "Sheather and Jones's", bandwidth(t, "kde(rule=sj)", unit)[0], 0.75464668, 1e-4)
	near(t, "the number of bins", float64(inside[*smooth.Bins](fit(t, "histogram", unit)).Settings.Bins[0]), 12, 0)
	full := fit(t, "kde(rule=scott, full=true)", readCase(t, "kde-tails/train-2d"))
	near(t, "the log density with a full bandwidth", must(full.Predict(t.Context(), rowsOf(2, 1, 1))).LogDensity[0], -3.0159402, 1e-4)
}

func TestQuartilesOfManyRowsAreExact(t *testing.T) {
	d := generate(50001, 1, func(random *rand.Rand, _ float64) float64 { return math.Pow(random.NormFloat64(), 3) })
	sorted := slices.Sorted(slices.Values(valuesOf(d)))
	want := 0.9 * (sorted[37500] - sorted[12500]) / 1.349 * math.Pow(50001, -0.2)
	near(t, "the bandwidth", bandwidth(t, "kde", d)[0], want, 1e-5*want)
}

func TestWeightsThatAreSharesCountAsTheirRows(t *testing.T) {
	d := generate(100, 1, normal)
	want := bandwidth(t, "kde", d)[0]
	d.Weights = slices.Repeat([]float64{0.01}, 100)
	near(t, "the bandwidth", bandwidth(t, "kde", d)[0], want, 1e-6)
}

func TestCrossValidationMaximisesTheLikelihood(t *testing.T) {
	d := generate(150, 2, func(random *rand.Rand, before float64) float64 {
		if before == 0 {
			return float64(random.IntN(2))*20 + random.NormFloat64()
		}
		return random.NormFloat64() * 50
	})
	likelihood := func(h ...float64) (sum float64) {
		scaled := &data.Set{X: d.X.Affine(nil, []float64{1 / h[0], 1 / h[1]})}
		for i := range d.Len() {
			others := rowsOf(2, slices.Delete(slices.Clone(valuesOf(scaled)), 2*i, 2*i+2)...)
			sum += logDensityByDefinition(others, scaled.X.Row(i).Values, 1) - math.Log(h[0]*h[1])
		}
		return sum
	}
	h := bandwidth(t, "kde(rule=cv)", d)
	for _, f := range [][2]float64{{1.05, 1}, {0.95, 1}, {1, 1.05}, {1, 0.95}} {
		if best, other := likelihood(h...), likelihood(h[0]*f[0], h[1]*f[1]); other > best {
			t.Errorf("%v has the log likelihood %v, but %v times it has %v", h, best, f, other)
		}
	}
}

func TestCrossValidationKeepsGroupsTogether(t *testing.T) {
	random, values, groups := rand.New(rand.NewPCG(1, 1)), []float64(nil), []string(nil)
	for group := range 60 {
		centre := random.NormFloat64()
		for range 5 {
			values, groups = append(values, centre+1e-4*random.NormFloat64()), append(groups, strconv.Itoa(group))
		}
	}
	d := rowsOf(1, values...)
	alone := bandwidth(t, "kde(rule=cv)", d)[0]
	d.Groups = groups
	if grouped := bandwidth(t, "kde(rule=cv)", d)[0]; alone > 0.01 || grouped < 0.1 {
		t.Errorf("the bandwidth is %v without groups, and %v with them", alone, grouped)
	}
}

func TestAutoSearchesTheBandwidth(t *testing.T) {
	d := generate(400, 1, func(random *rand.Rand, _ float64) float64 {
		return float64(random.IntN(2))*2e4 + 1e3*random.NormFloat64()
	})
	near(t, "the bandwidth", bandwidth(t, "kde(bandwidth=auto)", d)[0], 400, 250)
	scores := fit(t, "{raw, standardize} | kde", d).Summary().Candidates
	near(t, "the score after scaling", scores[1].Score, scores[0].Score, 1e-4)
}

func TestAConstantColumnAddsNothingToADensityUntilItMoves(t *testing.T) {
	with := must(smooth.KDE{}.Fit(t.Context(), rowsOf(2, 1, 4.2, 2, 4.2, 4, 4.2)))
	without := must(smooth.KDE{Bandwidth: with.Settings.Bandwidth[:1]}.Fit(t.Context(), rowsOf(1, 1, 2, 4)))
	want := must(without.LogDensity(t.Context(), rowsOf(1, 3)))[0]
	got := must(with.LogDensity(t.Context(), rowsOf(2, 3, 4.2, 3, 4.2001, 3, -1e9)))
	for i, drop := range []float64{0, 800, 800} {
		if math.Abs(got[i]-want+drop) > 1e-6 {
			t.Errorf("row %d has the log density %v, want %v", i, got[i], want-drop)
		}
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	d := rowsOf(2, 1, 2, 2, 4, 3, 6, 5, 10).WithTarget(&data.Target{Values: []float64{1, 1, 1, 1}})
	for text, want := range map[string]string{
		"kde(bandwidth=[1, 2, 3])":            "3 values for 2 columns",
		"kde(bandwidth=-1)":                   "above 0",
		"kde(bandwidth=[1, 0])":               "above 0",
		"kde(bandwidth=inf)":                  "finite",
		"kde(bandwidth=1, rule=cv)":           "not both",
		"kde(full=true)":                      "follow from the others",
		"kde(covariance=[1, 2, 2, 1])":        "positive definite",
		"kde(lower=2)":                        "row 1, column 1: 1 is outside",
		"kde(lower=9, upper=0)":               "below upper",
		"kde(1e6, lower=0, upper=10)":         "reflected more than",
		"histogram(bins=1e9)":                 "2^53",
		"histogram(background=1)":             "background",
		"nw(bandwidth=1e-200)":                "bandwidths from the others",
		"nw(adjust=-1)":                       "adjust",
		"conditional":                         "target is always 1",
		"bayes(nw)":                           "needs a density",
		"calibrate(kde(0.1, window=uniform))": "density is 0",
	} {
		if _, err := must(spec.Parse(text)).Train(t.Context(), d); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
