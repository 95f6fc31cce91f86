package smooth_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/smooth"
	"github.com/kernfit/kernfit/spec"
)

func rowsOf(width int, values ...float64) *data.Set {
	return &data.Set{X: must(data.NewDense(len(values)/width, width, values))}
}

func valuesOf(d *data.Set) []float64 {
	_, _, values := d.X.Arrays()
	return values
}

// generate fills a table by calls of cell, which gets the cell before, or 0 at the start of a row.
func generate(rows, width int, cell func(random *rand.Rand, before float64) float64) *data.Set {
	random, values := rand.New(rand.NewPCG(uint64(rows), uint64(width))), make([]float64, rows*width)
	for row := range slices.Chunk(values, width) {
		before := 0.0
		for j := range row {
			row[j] = cell(random, before)
			before = row[j]
		}
	}
	return rowsOf(width, values...)
}

// inUnitBox gives correlated columns from 0 to 1.
func inUnitBox(random *rand.Rand, before float64) float64 {
	return 0.3*before + 0.7*random.Float64()
}

func normal(random *rand.Rand, _ float64) float64 { return random.NormFloat64() }

// midpoints returns the centres of count cells along each side of a cube, and the volume of a cell.
func midpoints(width, count int, low, high float64) (_ *data.Set, volume float64) {
	step, values := (high-low)/float64(count), []float64(nil)
	for i := range int(math.Pow(float64(count), float64(width))) {
		for range width {
			values, i = append(values, low+step*(float64(i%count)+0.5)), i/count
		}
	}
	return rowsOf(width, values...), math.Pow(step, float64(width))
}

func fit(t testing.TB, text string, d *data.Set) model.Model {
	t.Helper()
	m, err := must(spec.Parse(text)).Train(t.Context(), d)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return m
}

func inside[M any](m model.Model) M {
	inner, _ := model.As[M](m)
	return inner
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, and should be %v within %.2g", what, got, want, tolerance)
	}
}

// densities lists specs for rows in the unit box, with a range that holds all their mass.
func densities() map[string][2]float64 {
	all := map[string][2]float64{
		"kde": {-1, 2}, "kde(rule=scott, full=true)": {-1, 2}, "kde(adaptive=true)": {-1.5, 2.5},
		"standardize | kde(bandwidth=0.6)": {-1, 2}, "whiten | kde": {-1, 2},
		"kde(lower=0)": {0, 2}, "kde(upper=1, window=biweight)": {-1, 1},
		"kde(bandwidth=0.3, lower=0, upper=1, adaptive=true)": {0, 1}, "histogram(bins=5, lower=0, upper=1)": {0, 1},
	}
	for _, window := range smooth.Windows() {
		all[fmt.Sprintf("kde(bandwidth=0.15, window=%s)", window)] = [2]float64{-1, 2}
	}
	return all
}

func TestDensitiesIntegrateToOne(t *testing.T) {
	for text, side := range densities() {
		for width, count := range map[int]int{1: 2000, 2: 100, 3: 30} {
			if side == [2]float64{0, 1} && width > 1 {
				count = 40 / (width * width / 2) // mirror images multiply the work
			}
			d := generate(40, width, inUnitBox)
			d.Weights = valuesOf(generate(40, 1, func(random *rand.Rand, _ float64) float64 { return 0.5 + random.Float64() }))
			points, volume := midpoints(width, count, side[0], side[1])
			mass := volume * math.Exp(floats.LogSumExp(must(fit(t, text, d).Predict(t.Context(), points)).LogDensity))
			near(t, fmt.Sprintf("the mass of %s in %d dimensions", text, width), mass, 1, []float64{1: 5e-4, 2: 3e-3, 3: 1e-2}[width])
		}
	}
}

func TestDistributionFunctionQuantilesAndDrawsFollowTheDensity(t *testing.T) {
	for text, side := range densities() {
		m := fit(t, text, generate(40, 1, inUnitBox))
		points, step := midpoints(1, 4000, side[0], side[1])
		logs, drawn := must(m.Predict(t.Context(), points)).LogDensity, valuesOf(must(model.Sample(t.Context(), m, nil, model.Sampling{Count: 20000})))
		slices.Sort(drawn)
		for _, cells := range []int{400, 1500, 2000, 2500} {
			x, below := side[0]+step*float64(cells), step*math.Exp(floats.LogSumExp(logs[:cells]))
			near(t, text+": the share of draws", stat.CDF(x, stat.Empirical, drawn, nil), below, 0.012)
			if strings.Contains(text, "|") {
				continue
			}
			density := inside[smooth.Distribution](m)
			level := must(density.CDF(t.Context(), rowsOf(1, x)))[0]
			if near(t, text+": the distribution function", level, below, 5e-4); level > 1e-6 && level < 0.99 {
				near(t, text+": the quantile", must(density.Quantiles(t.Context(), level))[0], x, 1e-6)
			}
		}
	}
}

func TestBandwidthIsTheStandardDeviationOfEveryWindow(t *testing.T) {
	for _, window := range smooth.Windows() {
		m := must(smooth.KDE{Covariance: []float64{4, 1, 1, 1}, Window: window}.Fit(t.Context(), rowsOf(2, 10, 20)))
		drawn := must(m.Sample(t.Context(), nil, model.Sampling{Count: 40000})).X
		x, y := valuesOf(&data.Set{X: drawn.Select([]int{0})}), valuesOf(&data.Set{X: drawn.Select([]int{1})})
		near(t, string(window)+": the standard deviation", stat.StdDev(x, nil), 2, 0.04)
		near(t, string(window)+": the correlation", stat.Correlation(x, y, nil), 0.5, 0.02)
	}
}

func TestReflectionKeepsAFlatDensityFlat(t *testing.T) {
	rows, _ := midpoints(1, 200, 0, 1)
	m := must(smooth.KDE{Bandwidth: []float64{0.4}, Lower: []float64{0}, Upper: []float64{1}}.Fit(t.Context(), rows))
	for k, log := range must(m.LogDensity(t.Context(), rowsOf(1, 0, 0.01, 0.5, 1, -0.01, 7))) {
		near(t, "the log density", log, []float64{0, 0, 0, 0, math.Inf(-1), math.Inf(-1)}[k], 1e-9)
	}
}

func logDensityByDefinition(d *data.Set, x []float64, h float64) float64 {
	logs, total := make([]float64, d.Len()), 0.0
	for i := range logs {
		logs[i] = -d.X.Row(i).SquaredDistance(data.Vector{Values: x}) / (2 * h * h)
		total += d.Weight(i)
	}
	top, sum := slices.Max(logs), 0.0
	for i, log := range logs {
		sum += d.Weight(i) * math.Exp(log-top)
	}
	return top + math.Log(sum/total) - float64(len(x))/2*math.Log(2*math.Pi*h*h)
}

// So many rows go through the lattice, which must hand its fringe to the exact sum.
func TestManyRowsKeepTheStatedError(t *testing.T) {
	const h = 0.25
	for name, cell := range map[string]func(*rand.Rand, float64) float64{
		"normal": normal, "uniform": inUnitBox,
		"whole":  func(random *rand.Rand, _ float64) float64 { return 1e9 + math.Round(random.NormFloat64())*3 },
		"cauchy": func(random *rand.Rand, _ float64) float64 { return random.NormFloat64() / random.NormFloat64() },
	} {
		for width := 1; width <= 2; width++ {
			d := generate(10000, width, cell)
			d.Weights = slices.Repeat([]float64{1, 3}, 5000)
			m, random := must(smooth.KDE{Bandwidth: []float64{h}}.Fit(t.Context(), d)), rand.New(rand.NewPCG(1, 2))
			points := slices.Clone(valuesOf(d)[:150*width])
			for k := range points {
				points[k] += random.NormFloat64() * math.Pow(1.03, float64(k/width)) / 4
			}
			for i, log := range must(m.LogDensity(t.Context(), rowsOf(width, points...))) {
				near(t, name+": the log density", log, logDensityByDefinition(d, points[i*width:][:width], h), 1e-6)
			}
			grid := must(m.Grid(t.Context(), 100/(width*width*2)))
			for i, density := range grid.Density {
				near(t, name+": the grid", density, math.Exp(logDensityByDefinition(d, grid.Points.X.Row(i).Values, h)), 1e-6*slices.Max(grid.Density))
			}
		}
	}
}

func TestDistributionFunctionOfManyRows(t *testing.T) {
	m := must(smooth.KDE{Bandwidth: []float64{2}}.Fit(t.Context(), rowsOf(1, slices.Repeat([]float64{0, 100.3}, 5000)...)))
	for _, x := range []float64{-5, -1, 0.7, 3, 50} {
		near(t, "the distribution function", must(m.CDF(t.Context(), rowsOf(1, x)))[0], math.Erfc(-x/2/math.Sqrt2)/4, 1e-5)
	}
}

func TestCategoriesGetProbabilities(t *testing.T) {
	d := generate(400, 1, inUnitBox)
	d.Text = []data.TextColumn{{Name: "kind", Values: slices.Repeat([]string{"a", "a", "a", "b"}, 100)}}
	for _, text := range []string{"kde", "standardize | histogram"} {
		m := fit(t, text, d)
		for kind, share := range map[string]float64{"a": 0.75, "b": 0.25} {
			points, step := midpoints(1, 3000, -1, 2)
			points.Text = []data.TextColumn{{Name: "kind", Values: slices.Repeat([]string{kind}, 3000)}}
			near(t, text+": the mass of "+kind, step*math.Exp(floats.LogSumExp(must(m.Predict(t.Context(), points)).LogDensity)), share, 2e-3)
			drawn := must(model.Sample(t.Context(), m, nil, model.Sampling{Count: 4000})).Text[0].Values
			near(t, text+": its draws", float64(strings.Count(strings.Join(drawn, ""), kind))/4000, share, 0.03)
		}
	}
}

func TestHistogramCountsRows(t *testing.T) {
	d := rowsOf(1, 0, 0.1, 0.2, 0.25, 0.3, 1, 1, 0.9)
	m := must(smooth.Histogram{Bins: []int{4}, Background: new(0.0)}.Fit(t.Context(), d))
	for k, log := range must(m.LogDensity(t.Context(), rowsOf(1, 0, 0.25, 0.6, 1, 1.1))) {
		near(t, "the density", math.Exp(log), []float64{1.5, 1, 0, 1.5, 0}[k], 1e-12)
	}
	for _, log := range must(must(smooth.Histogram{}.Fit(t.Context(), d)).LogDensity(t.Context(), rowsOf(1, 0.6, 1e6))) {
		if log > -20 || math.IsInf(log, 0) {
			t.Errorf("an empty bin has the log density %v", log)
		}
	}
}

func TestCalibratedDensityHoldsItsFalseAlarmRate(t *testing.T) {
	m := fit(t, "calibrate(kde, false_alarm=0.05)", generate(2000, 2, normal))
	flagged := len(slices.DeleteFunc(must(m.Predict(t.Context(), generate(5000, 2, normal))).Novel, func(novel bool) bool { return !novel }))
	near(t, "the false-alarm rate", float64(flagged)/5000, 0.05, 0.015)
	if !must(m.Predict(t.Context(), rowsOf(2, 4, -4))).Novel[0] {
		t.Error("a far row is not novel")
	}
}

func TestBayesFollowsBayesRule(t *testing.T) {
	d := rowsOf(1, 0, 0, 0, 2).WithTarget(&data.Target{Labels: []string{"a", "a", "a", "b"}})
	for text, prior := range map[string]float64{"bayes(kde(bandwidth=1))": -math.Log(3), "bayes(kde(bandwidth=1), balanced=true)": 0} {
		at := []float64{0, 1, 500}
		for i, odds := range must(fit(t, text, d).Predict(t.Context(), rowsOf(1, at...))).Score {
			near(t, text+": the log odds", odds, prior+2*at[i]-2, 1e-9)
		}
	}
	p := must(fit(t, "bayes(kde(window=uniform))", d).Predict(t.Context(), rowsOf(1, 2, 500)))
	if !floats.EqualApprox(p.Probabilities[2:], []float64{0.75, 0.25}, 1e-12) || p.Label(0) != "b" {
		t.Errorf("constant classes, and a row beyond every window, get %v", p.Probabilities)
	}
}

func BenchmarkGridOfAMillionRows(b *testing.B) {
	for width, count := range map[int]int{1: 1024, 2: 256} {
		d := generate(1_000_000, width, normal)
		b.Run(fmt.Sprint(width), func(b *testing.B) {
			for b.Loop() {
				must(must(smooth.KDE{Bandwidth: []float64{0.1}}.Fit(b.Context(), d)).Grid(b.Context(), count))
			}
		})
	}
}

func TestBayesIsNotSureOfItselfOnNoise(t *testing.T) {
	random, rows, y := rand.New(rand.NewPCG(1, 2)), make([][]float64, 400), make([]float64, 400)
	for i := range rows {
		for range 30 {
			rows[i] = append(rows[i], random.NormFloat64())
		}
		y[i] = float64(i % 2)
	}
	d := must(data.FromRows(rows)).WithTarget(&data.Target{Values: y})
	m, test := must(smooth.Bayes{}.Fit(t.Context(), d.Slice(0, 200))), d.Slice(200, 400)
	if loss := must(metrics.LogLoss.Score(must(m.Predict(t.Context(), test)), test)); loss > 0.73 {
		t.Errorf("the log loss is %.3f, and that of a coin 0.693", loss)
	}
}
