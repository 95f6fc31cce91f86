package calibrate_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/modeltest"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/svm"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// clouds returns sizes[c] rows from a unit normal around centre(c), with the class c.
func clouds(seed uint64, sizes ...int) *data.Set {
	random, target := rand.New(rand.NewPCG(seed, 0)), &data.Target{}
	var rows [][]float64
	for c, size := range sizes {
		for x, y := centre(c); size > 0; size-- {
			rows, target.Values = append(rows, []float64{x + random.NormFloat64(), y + random.NormFloat64()}), append(target.Values, float64(c))
		}
	}
	return must(data.FromRows(rows)).WithTarget(target)
}

func centre(c int) (x, y float64) { return 2.5 * float64(c%3), 2.5 * float64(c/3) }

func predict(t *testing.T, e model.Estimator, train, test *data.Set) *model.Prediction {
	t.Helper()
	m, err := e.Train(t.Context(), train)
	if err != nil {
		t.Fatal(err)
	}
	return must(m.Predict(t.Context(), test))
}

func ExampleCalibrate() {
	ctx := context.Background()
	m, err := calibrate.Calibrate{Base: svm.SVC{}}.Fit(ctx, clouds(1, 300, 300))
	if err != nil {
		panic(err)
	}
	p := must(m.Predict(ctx, must(data.FromRows([][]float64{{-1, 0}, {3.5, 0}}))))
	fmt.Printf("%.1f\n", p.Probabilities)
	// Output: [1.0 0.0 0.1 0.9]
}

func TestContracts(t *testing.T) {
	for _, c := range []calibrate.Calibrate{
		{Base: svm.SVC{}}, {Base: multiclass.OneVsRest{Base: svm.SVC{}}, Folds: 3}, {Base: svm.SVR{}}, {Base: svm.OneClass{}, FalseAlarm: 0.1},
		{Base: svm.SVC{}, Cost: map[string]float64{"a": 3}}, {Base: svm.SVC{}, Recall: 0.9, Positive: "b"},
	} {
		if err := modeltest.Check(c, modeltest.Options{DependsOn: modeltest.Chance}); err != nil {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestRowOrderDoesNotMatter(t *testing.T) {
	d, c := clouds(1, 60, 40, 30), calibrate.Calibrate{Base: svm.SVC{}}
	a, b := predict(t, c, d, d), predict(t, c, d.Subset(rand.New(rand.NewPCG(1, 1)).Perm(d.Len())), d)
	if !slices.EqualFunc(a.Probabilities, b.Probabilities, func(x, y float64) bool { return math.Abs(x-y) < 0.005 }) {
		t.Error("the probabilities changed")
	}
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	svc, cost := svm.SVC{}, func(key string, x float64) map[string]float64 { return map[string]float64{key: x} }
	for want, c := range map[string]calibrate.Calibrate{
		"needs a model":                 {},
		"coverage is for regression":    {Base: svc, Coverage: 0.9},
		"coverage is 95":                {Base: svm.SVR{}, Coverage: 95},
		"false_alarm is NaN":            {Base: svm.OneClass{}, FalseAlarm: math.NaN()},
		"are for classification":        {Base: svm.SVR{}, Cost: cost("1", 2)},
		"each set the labels":           {Base: svc, Precision: 0.9, Recall: 0.9},
		"positive names the class":      {Base: svc, Positive: "1"},
		"one of 0, 1, 2":                {Base: svc, Recall: 0.9},
		"the cost of 1 is -1":           {Base: svc, Cost: cost("1", -1)},
		`"1>7" names neither`:           {Base: svc, Cost: cost("1>7", 2)},
		"ask for at most":               {Base: svc, Precision: 0.999, Positive: "1"},
		"folds is 1":                    {Base: svc, Folds: 1},
		"like no other under this kern": {Base: svm.OneClass{Kernel: kernel.RBF{Gamma: 1e6}}},
	} {
		if _, err := c.Fit(t.Context(), clouds(1, 50, 50, 50)); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestADamagedModelIsAnError(t *testing.T) {
	whole := must(calibrate.Calibrate{Base: svm.SVC{}}.Fit(t.Context(), clouds(1, 20, 20, 20)))
	for k, damage := range []func(*calibrate.Model){
		func(m *calibrate.Model) { m.Base = nil },
		func(m *calibrate.Model) { m.Settings.Base = svm.SVR{} },
		func(m *calibrate.Model) { m.Sigmoids = m.Sigmoids[1:] },
		func(m *calibrate.Model) { m.Classes = []string{"0", "0", "2"} },
		func(m *calibrate.Model) { m.Sigmoids = []calibrate.Sigmoid{{}, {}, {Slope: math.NaN()}} },
		func(m *calibrate.Model) { m.Sharpness = 1e300 },
		func(m *calibrate.Model) { m.Settings.Recall = 0.5 },
	} {
		m := *whole
		if damage(&m); m.Check() == nil {
			t.Errorf("damage number %d went unnoticed", k)
		}
	}
}
