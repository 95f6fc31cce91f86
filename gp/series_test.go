package gp

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/modeltest"
)

// datedRows has a date every step days, and a target with noise of deviation 1.
func datedRows(n int, step float64, target func(days float64, r *rand.Rand) float64) *data.Set {
	r, rows, y := rand.New(rand.NewPCG(3, 4)), make([][]float64, n), make([]float64, n)
	for i := range rows {
		days := step * float64(i)
		rows[i], y[i] = []float64{19000 + days}, target(days, r)+r.NormFloat64()
	}
	d := must(data.FromRows(rows)).WithTarget(&data.Target{Values: y})
	d.Columns = []data.Column{{Name: "date", Kind: data.Date}}
	return d
}

func cycle(period float64) func(float64, *rand.Rand) float64 {
	return func(days float64, _ *rand.Rand) float64 { return days/100 + 3*math.Sin(2*math.Pi*days/period) }
}

func TestOnlySeasonsThatTheDatesCanShowAreTried(t *testing.T) {
	level := 0.0
	walk := func(_ float64, r *rand.Rand) float64 { level += 5 * r.NormFloat64(); return level }
	for name, c := range map[string]struct {
		rows *data.Set
		want []float64
	}{
		"hours":       {datedRows(400, 1.0/24, cycle(1)), []float64{1, 7}},
		"days":        {datedRows(800, 1, cycle(3.5)), []float64{7, 365.25}},
		"months":      {datedRows(60, 30.4, cycle(365.25)), []float64{365.25}},
		"the moon":    {datedRows(300, 1, cycle(29.53)), []float64{7, 0}},
		"a walk":      {datedRows(300, 1, walk), []float64{7}},
		"plain noise": {datedRows(40, 365, cycle(math.Inf(1))), nil},
	} {
		if got := newSeries(c.rows, 0).periods(); !slices.Equal(got, c.want) {
			t.Errorf("%s: the periods are %v, not %v", name, got, c.want)
		}
	}
}

func TestADatedProcessForecastsFromDenseAndSparseRows(t *testing.T) {
	d := datedRows(120, 30.4, cycle(365.25))
	times := d.X.Column(0)
	sparse := d.WithX(must(data.NewSparse(1, data.Positions[int](0, 121), make([]int32, 120), times)), d.Columns)
	for _, d := range []*data.Set{d, sparse} {
		p := must(must(Regression{}.Fit(t.Context(), d.Slice(0, 96))).Predict(t.Context(), d.Slice(96, 120)))
		for i, y := range p.Value {
			if want := cycle(365.25)(times[96+i]-19000, nil); math.Abs(y-want) > 1.5 {
				t.Fatalf("%d months ahead the forecast is %.3g, not %.3g", i+1, y, want)
			}
		}
	}
	if err := modeltest.Check(Regression{}, modeltest.Options{Data: d.Slice(0, 48), DependsOn: modeltest.Units}); err != nil {
		t.Error(err)
	}
}

func TestWildTargetsAreRefusedUnlessNothingIsLearned(t *testing.T) {
	d := generate(1, 80, 2, noisyWave)
	d.Target.Values[6] = -9999
	for _, e := range []model.Estimator{Regression{}, Regression{Noise: new(0.1)}, Linear{}} {
		if _, err := e.Train(t.Context(), d); !errors.Is(err, data.ErrInvalid) || !strings.HasPrefix(err.Error(), "row 7: y is -9999") {
			t.Errorf("%+v: %v", e, err)
		}
	}
	for _, e := range []model.Estimator{Regression{Kernel: smooth, Noise: new(0.1)}, Linear{Variance: 1, Noise: new(0.1)}} {
		if _, err := e.Train(t.Context(), d); err != nil {
			t.Errorf("%+v: %v", e, err)
		}
	}
}
