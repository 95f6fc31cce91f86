package chart

import (
	"math"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/plot/plotter"
)

func labels(a Axis) string {
	var all []string
	for _, tick := range a.ticks(lettering(textSize, Ink), 300, true) {
		all = append(all, tick.Label)
	}
	return strings.Join(all, " | ")
}

func TestTicksAreRoundAndDistinct(t *testing.T) {
	day := func(text string) float64 {
		date, _ := time.Parse(time.DateOnly, text)
		return float64(date.Unix()) / (24 * 60 * 60)
	}
	for want, axis := range map[string]Axis{
		"-0.2 | 0 | 0.2 | 0.4 | 0.6":                    {Min: -0.3, Max: 0.7},
		"0% | 20% | 40% | 60% | 80% | 100%":             Shares(""),
		"0 | 1 | 2":                                     {Max: 2, Unit: Whole},
		"0.01 | 0.1 | 1":                                {Min: -2.1, Max: 0.1, Unit: Decades},
		"1,700,000,000 | 1,700,000,005 | 1,700,000,010": {Min: 1.7e9, Max: 1.7e9 + 12},
		"0 | 1e-09 | 2e-09 | 3e-09 | 4e-09":             {Max: 4.5e-9},
		"1960 | 1970 | 1980 | 1990 | 2000":              {Min: day("1958-03-29"), Max: day("2001-12-29"), Unit: Days},
		"Apr 2024 | Jul 2024 | Oct 2024 | Jan 2025":     {Min: day("2024-01-15"), Max: day("2025-03-20"), Unit: Days},
		"2024-02-28 | 2024-02-29 | 2024-03-01":          {Min: day("2024-02-28") - 0.7, Max: day("2024-03-01") + 0.9, Unit: Days},
	} {
		if got := labels(axis); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnyValuesGiveAnAxisThatCanBeDrawn(t *testing.T) {
	for _, values := range [][]float64{nil, {math.NaN(), math.Inf(1)}, {0}, {7, 7}, {1, 1 + 1e-15}, {-math.MaxFloat64, math.MaxFloat64}, {0, 5e-324}} {
		c := &Chart{X: Bulk("x", values), Y: Span("y", values)}
		c.X.Unit = Days
		if svg := string(c.SVG("")); !(c.X.Min < c.X.Max) || strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
			t.Errorf("%v give the axis %+v", values, c.X)
		}
	}
}

func TestBulkLeavesOutOnlyFarValues(t *testing.T) {
	values := append(Axis{Max: 1}.Steps(500), 1.5, 1000)
	if axis := Bulk("", values); !axis.Holds(0) || !axis.Holds(1.5) || axis.Holds(2) {
		t.Errorf("the axis is %+v", axis)
	}
}

func sampled(f func(x, y float64) float64) Field {
	field := Field{Xs: Axis{Min: -2, Max: 2}.Steps(80), Ys: Axis{Min: -2, Max: 2}.Steps(60)}
	for _, y := range field.Ys {
		for _, x := range field.Xs {
			field.Values = append(field.Values, f(x, y))
		}
	}
	return field
}

// area counts a loop that runs clockwise as negative.
func area(loops []plotter.XYs) (sum float64) {
	for _, loop := range loops {
		for k, p := range loop {
			q := loop[(k+1)%len(loop)]
			sum += (p.X*q.Y - q.X*p.Y) / 2
		}
	}
	return sum
}

func TestRegionsHaveTheirTrueAreas(t *testing.T) {
	for name, c := range map[string]struct {
		f    func(x, y float64) float64
		want float64
	}{
		"disc":       {func(x, y float64) float64 { return 1 - math.Hypot(x, y) }, math.Pi},
		"hole":       {func(x, y float64) float64 { return math.Hypot(x, y) - 1 }, 16 - math.Pi},
		"saddle":     {func(x, y float64) float64 { return x * y }, 8},
		"everything": {func(float64, float64) float64 { return 1 }, 16},
		"nothing":    {func(float64, float64) float64 { return 0 }, 0},
	} {
		if got := area(sampled(c.f).loops(0)); math.Abs(got-c.want) > 0.01 {
			t.Errorf("%s has the area %v, and not %v", name, got, c.want)
		}
	}
}

func TestAContourDoesNotFollowTheBorder(t *testing.T) {
	field, length := sampled(func(x, _ float64) float64 { return x }), 0.0
	for _, line := range field.inner(field.loops(0.5)[0]) {
		for k := 1; k < len(line); k++ {
			length += math.Hypot(line[k].X-line[k-1].X, line[k].Y-line[k-1].Y)
		}
	}
	if math.Abs(length-4) > 1e-9 {
		t.Errorf("the line across has the length %v", length)
	}
}
