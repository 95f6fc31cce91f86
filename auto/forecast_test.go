package auto_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/auto"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/tune"
)

// dated returns the first five sixths of some rows, and the rest. Row gives the days
// since the start and any other inputs, and the target, to which noise of deviation 1 is added.
func dated(n int, row func(i int, r *rand.Rand) ([]float64, float64)) (past, future *data.Set) {
	r, rows, y := rand.New(rand.NewPCG(1, 2)), make([][]float64, n), make([]float64, n)
	for i := range rows {
		rows[i], y[i] = row(i, r)
		rows[i][0], y[i] = rows[i][0]+19000, y[i]+r.NormFloat64()
	}
	d := must(data.FromRows(rows)).WithTarget(&data.Target{Values: y})
	d.Columns = []data.Column{{Name: "date", Kind: data.Date}, {Name: "a"}, {Name: "b"}}[:d.X.Width()]
	return d.Slice(0, n*5/6), d.Slice(n*5/6, n)
}

func wave(days, period float64) float64 { return math.Sin(2 * math.Pi * days / period) }

func TestLaterDatesAreForecastAndTheEstimateHolds(t *testing.T) {
	week := []float64{0, -3, -2, 0, 5, 15, -12}
	for name, row := range map[string]func(int, *rand.Rand) ([]float64, float64){
		"a week and a year": func(i int, _ *rand.Rand) ([]float64, float64) {
			return []float64{float64(i)}, 0.02*float64(i) + week[i%7] + 9*wave(float64(i), 365.25)
		},
		"hours": func(i int, _ *rand.Rand) ([]float64, float64) {
			return []float64{float64(i) / 24}, 20 + 6*wave(float64(i), 24) + 3*wave(float64(i), 12)
		},
		"the moon": func(i int, _ *rand.Rand) ([]float64, float64) {
			return []float64{float64(i)}, 8*wave(float64(i), 29.53) - 0.05*float64(i)
		},
		"beside a price": func(i int, r *rand.Rand) ([]float64, float64) {
			price := 1 + 2*r.Float64()
			return []float64{float64(i), price}, 0.1*float64(i) + week[i%7] + 30/price
		},
		"two shops a day": func(i int, _ *rand.Rand) ([]float64, float64) {
			day, shop := i/2, float64(i%2)
			return []float64{float64(day), shop}, (1+shop)*(50+week[day%7]) + (shop-0.5)*0.2*float64(day)
		},
		"an idle date": func(i int, r *rand.Rand) ([]float64, float64) {
			a, b := 2*r.Float64(), 2*r.Float64()
			return []float64{float64(i), a, b}, 10*math.Sin(2*a) + 5*a*b
		},
	} {
		past, future := dated(max(300, map[string]int{"a week and a year": 1260}[name]), row)
		m := must(auto.Fit(t.Context(), past))
		p, v := must(m.Predict(t.Context(), future)), m.Summary().Validation
		rmse, covered := must(metrics.RMSE.Score(p, future)), must(metrics.Coverage.Score(p, future))
		if rmse > 1.4 || v.Score < rmse/1.5 || v.Score > rmse*1.5 || !v.Forward || covered < 0.88 {
			t.Errorf("%s: the RMSE is %.3g, the estimate %+v, and the intervals cover %.2f", name, rmse, v, covered)
		}
	}
}

func TestTheErrorBarsOfARandomWalkWiden(t *testing.T) {
	level := 0.0
	past, future := dated(300, func(i int, r *rand.Rand) ([]float64, float64) {
		level += 3 * r.NormFloat64()
		return []float64{float64(i)}, level
	})
	p := must(must(auto.Fit(t.Context(), past)).Predict(t.Context(), future))
	if first, last := p.SD[0], p.SD[p.Rows-1]; first > 5 || last < 12 { // 3.3 and 21 for a walk that is known to be one
		t.Errorf("the standard deviation goes from %.3g to %.3g", first, last)
	}
}

func TestAClassifierDropsADateThatLaterRowsWouldBeLostIn(t *testing.T) {
	past, future := dated(300, func(i int, r *rand.Rand) ([]float64, float64) {
		a := r.NormFloat64()
		return []float64{float64(i), a}, 20 * math.Sin(4*a)
	})
	for _, d := range []*data.Set{past, future} {
		for i, y := range d.Target.Values {
			d.Target.Values[i] = math.Copysign(1, y)
		}
	}
	m := must(auto.Fit(t.Context(), past))
	p := must(m.Predict(t.Context(), future))
	if accuracy := must(metrics.Accuracy.Score(p, future)); accuracy < 0.88 || !slices.Equal(m.Estimator().(pipeline.Pipeline).Steps[0].(prep.Encode).Drop, []string{"date"}) {
		t.Errorf("the accuracy is %v with %+v", accuracy, m.Estimator())
	}
	if again := must(must(m.Estimator().Train(t.Context(), past)).Predict(t.Context(), future)); !slices.Equal(again.Probabilities, p.Probabilities) {
		t.Error("the complete settings give another model")
	}
}

func TestFoldsAmongTheDatesSayThatTheyAreNoForecast(t *testing.T) {
	d, _ := dated(40, func(i int, _ *rand.Rand) ([]float64, float64) { return []float64{float64(i)}, float64(i) })
	heard := ""
	must(tune.CrossValidate(job.WithNotices(t.Context(), func(message string) { heard += message }), auto.For(d), d, folds.Plan{}))
	if !strings.Contains(heard, `--time "date"`) {
		t.Errorf("the notices are %q", heard)
	}
}
