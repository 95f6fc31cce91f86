package auto_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/auto"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/modeltest"
	"github.com/kernfit/kernfit/spec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// draw returns n rows to fit and 1,000 to test. The last value of a row is its target.
func draw(n int, row func(random *rand.Rand) []float64) (train, test *data.Set) {
	random := rand.New(rand.NewPCG(1, 2))
	set := func(n int) *data.Set {
		rows, target := make([][]float64, n), make([]float64, n)
		for i := range rows {
			r := row(random)
			rows[i], target[i] = r[:len(r)-1], r[len(r)-1]
		}
		return must(data.FromRows(rows)).WithTarget(&data.Target{Values: target})
	}
	return set(n), set(1000)
}

func class(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func score(t *testing.T, metric metrics.Metric, m model.Model, test *data.Set) float64 {
	return must(metric.Score(must(m.Predict(t.Context(), test)), test))
}

func TestTheTargetDecidesTheTask(t *testing.T) {
	for name, c := range map[string]struct {
		value func(i int) float64
		want  model.Task
	}{
		"two values":    {func(i int) float64 { return float64(i%2) / 2 }, model.Classification},
		"digits":        {func(i int) float64 { return float64(i % 10) }, model.Classification},
		"coded letters": {func(i int) float64 { return float64(1 + i%26) }, model.Classification},
		"ages":          {func(i int) float64 { return float64(18 + i%40) }, model.Regression},
		"counts":        {func(i int) float64 { return math.Floor(3 * math.Sqrt(float64(i))) }, model.Regression},
		"small counts":  {func(i int) float64 { return math.Floor(30 / float64(i+1)) }, model.Regression},
		"visits":        {func(i int) float64 { return math.Floor(-math.Log((float64(i)+0.5)/200) * 1.2) }, model.Regression},
		"a rare code":   {func(i int) float64 { return float64([]int{0, 0, 0, 0, 3, 3, 4, 1, 2, 4}[i%10] + i/199) }, model.Classification},
		"halves":        {func(i int) float64 { return float64(i%5) / 2 }, model.Regression},
	} {
		values := make([]float64, 200)
		for i := range values {
			values[i] = c.value(i)
		}
		if got := auto.For(&data.Set{Target: &data.Target{Values: values}}).Task(); got != c.want {
			t.Errorf("%s: the task is %s, want %s", name, got, c.want)
		}
	}
}

func TestTheScalingSuitsTheColumns(t *testing.T) {
	for want, row := range map[string]func(*rand.Rand) []float64{
		"tame | calibrate(svc": func(r *rand.Rand) []float64 {
			u, v := r.NormFloat64(), r.NormFloat64()
			return []float64{math.Exp(4 * u), math.Exp(4 * v), class(u*v > 0)}
		},
		"calibrate(svc": func(r *rand.Rand) []float64 {
			u, v := r.Float64()-0.5, r.Float64()-0.5
			return []float64{1e4 * u, v, class(u*v > 0)}
		},
		"raw | calibrate(svc": func(r *rand.Rand) (row []float64) { // faint pixels that scaling would turn into loud noise
			for range 15 {
				row = append(row, r.Float64()/4)
			}
			u, v := r.Float64()-0.5, r.Float64()-0.5
			return append(row, 0.9*u, 0.9*v, class(u*v > 0))
		},
	} {
		train, test := draw(1100, row)
		m := must(auto.Fit(t.Context(), train))
		if got, accuracy := spec.Format(m.Estimator()), score(t, metrics.Accuracy, m, test); !strings.HasPrefix(got, want) || accuracy < 0.85 {
			t.Errorf("%s has accuracy %v; want %s…", got, accuracy, want)
		}
	}
}

func TestTheEstimateForRandomLabelsIsChance(t *testing.T) {
	d, _ := draw(600, func(r *rand.Rand) []float64 { return []float64{r.Float64(), r.Float64(), float64(r.IntN(2))} })
	mean := 0.0
	for rows := range slices.Chunk(rand.New(rand.NewPCG(3, 4)).Perm(d.Len()), 60) {
		mean += must(auto.Recipe{Folds: 3}.Train(t.Context(), d.Subset(rows))).Summary().Validation.Score / 10
	}
	if math.Abs(mean-0.5) > 0.05 {
		t.Errorf("the mean estimate of accuracy is %v", mean)
	}
}

func TestARareClassIsRanked(t *testing.T) {
	train, test := draw(1100, func(r *rand.Rand) []float64 {
		x := r.NormFloat64()
		return []float64{x, r.NormFloat64(), class(r.Float64() < 0.02*x*x*x*x/(1+x*x/4))}
	})
	m := must(auto.Fit(t.Context(), train))
	if metric, area := m.Summary().Validation.Metric, score(t, metrics.ROCArea, m, test); metric != "roc_auc" || area < 0.75 {
		t.Errorf("a search by %s gives the ROC area %v", metric, area)
	}
	if loss := must(metrics.LogLoss.Figure(must(m.Predict(t.Context(), test)), test)); loss.Value > 0.9**loss.Baseline {
		t.Errorf("the log loss is %v, and that of the classes' shares %v", loss.Value, *loss.Baseline)
	}
}

func TestRegressionComesNearTheNoiseAndCoversIt(t *testing.T) {
	train, test := draw(300, func(r *rand.Rand) []float64 {
		x := r.Float64()
		return []float64{1e6 + 50*x, 1e3*math.Sin(12*x) + 100*r.NormFloat64()}
	})
	m := must(auto.Fit(t.Context(), train))
	rmse, coverage, estimate := score(t, metrics.RMSE, m, test), score(t, metrics.Coverage, m, test), m.Summary().Validation.Score
	if rmse > 115 || math.Abs(coverage-0.95) > 0.03 || math.Abs(estimate-rmse) > 15 {
		t.Errorf("the RMSE is %v, its estimate %v, and the coverage %v", rmse, estimate, coverage)
	}
}

func TestFalseAlarmsStayRareWhereNewCategoriesAndWordsAreUsual(t *testing.T) {
	train, test := draw(600, func(r *rand.Rand) []float64 { return []float64{r.NormFloat64(), r.NormFloat64(), 0} })
	zipf := rand.NewZipf(rand.New(rand.NewPCG(3, 4)), 1.3, 1, 1e4)
	for _, d := range []*data.Set{train, test} {
		d.Target, d.Text = nil, []data.TextColumn{{Name: "host"}, {Name: "note"}}
		for range d.Len() {
			d.Text[0].Values = append(d.Text[0].Values, fmt.Sprint("h", zipf.Uint64()))
			d.Text[1].Values = append(d.Text[1].Values, fmt.Sprint(zipf.Uint64(), zipf.Uint64(), zipf.Uint64(), zipf.Uint64()))
		}
	}
	if share := score(t, metrics.NovelFraction, must(auto.Fit(t.Context(), train)), test); share > 0.025 {
		t.Errorf("%v of normal rows are novel", share)
	}
}

func TestATargetOfNamesIsRefused(t *testing.T) {
	d, _ := draw(100, func(r *rand.Rand) []float64 { return []float64{r.Float64(), 0} })
	d.Target = &data.Target{Name: "who"}
	for i := range d.Len() {
		d.Target.Labels = append(d.Target.Labels, fmt.Sprint("name ", i))
	}
	if _, err := auto.Fit(t.Context(), d); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "who has 100 different") {
		t.Errorf("got %v", err)
	}
}

func TestContracts(t *testing.T) {
	// Units matter by design: columns of like ranges are also tried unscaled.
	d, _ := draw(24, func(r *rand.Rand) []float64 {
		class := float64(r.IntN(2))
		return []float64{r.NormFloat64(), r.NormFloat64(), 4*class + r.NormFloat64(), class}
	})
	options := modeltest.Options{Data: d, DependsOn: modeltest.Chance | modeltest.Units | modeltest.Origin, FillsMissing: true}
	for _, task := range []model.Task{model.Classification, model.Novelty} {
		if err := modeltest.Check(auto.Recipe{Goal: task, Folds: 2}, options); err != nil {
			t.Errorf("%s: %v", task, err)
		}
	}
}

func TestTheSizeOfTheWeightsDoesNotMisleadTheSearch(t *testing.T) {
	train, test := draw(100, func(r *rand.Rand) []float64 {
		u, v := r.NormFloat64(), r.NormFloat64()
		return []float64{u, v, u*v + r.NormFloat64()/5}
	})
	want := score(t, metrics.RMSE, must(auto.Fit(t.Context(), train)), test)
	for _, weight := range []float64{1e-8, 1e6} {
		train.Weights = slices.Repeat([]float64{weight}, train.Len())
		if got := score(t, metrics.RMSE, must(auto.Fit(t.Context(), train)), test); got > 1.1*want {
			t.Errorf("with weights of %g the RMSE is %v, and without them %v", weight, got, want)
		}
	}
}

func TestARegressionFindsTheColumnsThatMatter(t *testing.T) {
	train, test := draw(200, func(random *rand.Rand) []float64 {
		x := []float64{random.Float64(), random.Float64(), random.Float64(), random.Float64(), random.Float64(), 0}
		x[5] = math.Sin(8*x[0]) + 0.05*random.NormFloat64()
		return x
	})
	if rmse := score(t, metrics.RMSE, must(auto.Fit(t.Context(), train)), test); rmse > 0.065 {
		t.Errorf("the RMSE is %v, for a noise of 0.05", rmse)
	}
}

func TestWildTargetsDoNotSpoilARegression(t *testing.T) {
	train, test := draw(200, func(random *rand.Rand) []float64 {
		x := random.NormFloat64()
		return []float64{x, x + 0.1*random.NormFloat64()}
	})
	train.Target.Values[0], train.Target.Values[1] = 99999, 99999
	if mae := score(t, metrics.MAE, must(auto.Fit(t.Context(), train)), test); mae > 0.2 {
		t.Errorf("the MAE is %v, for a noise of 0.1", mae)
	}
	copy(train.Target.Values, slices.Repeat([]float64{99999}, 30))
	if _, err := auto.Fit(t.Context(), train); !errors.Is(err, data.ErrInvalid) {
		t.Errorf("with too many of them for any interval, the error is %v", err)
	}
}

// sensors returns readings of a clock and two closely tied columns that wander slowly, from the given time on.
func sensors(from, n int, breach float64) *data.Set {
	random, rows, load := rand.New(rand.NewPCG(uint64(from), 1)), make([][]float64, n), 0.0
	for i := range rows {
		load = 0.9*load + 0.44*random.NormFloat64()
		rows[i] = []float64{float64(60 * (from + i)), load, load + breach + 0.05*random.NormFloat64()}
	}
	d := must(data.FromRows(rows))
	d.Columns = []data.Column{{Name: "time"}, {Name: "load"}, {Name: "heat"}}
	return d
}

func TestLaterReadingsAreNormalAndABrokenTieIsNot(t *testing.T) {
	m := must(auto.Fit(t.Context(), sensors(0, 1000, 0)))
	later, broken := score(t, metrics.NovelFraction, m, sensors(1000, 3000, 0)), score(t, metrics.NovelFraction, m, sensors(4000, 200, 0.5))
	if later > 0.025 || broken < 0.99 {
		t.Errorf("%.3f of later rows are flagged, and %.3f of those that break the tie", later, broken)
	}
}
