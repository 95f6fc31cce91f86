package risk_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/risk"
)

func TestAWildTargetIsRefusedUnlessLambdaIsWritten(t *testing.T) {
	for _, wild := range []float64{1e9, -9999} {
		d := waves(1, 200, 2)
		d.Target.Values[41] = wild
		if _, err := (risk.Ridge{}).Fit(t.Context(), d); !errors.Is(err, data.ErrInvalid) || !strings.HasPrefix(err.Error(), "row 42:") {
			t.Errorf("with a target of %v the error is %v", wild, err)
		}
		fitted := predict(must(risk.Ridge{Lambda: new(1.0)}.Fit(t.Context(), d)), d).Value
		if fitted[41]/wild < 0.01 {
			t.Errorf("a written λ fits the target %v with %v", wild, fitted[41])
		}
	}
}

// series returns weekly values that rise by 1.3 a year, with a yearly wave of 3 and some noise.
func series(years int, kind data.Kind) *data.Set {
	rng, days, y := rand.New(rand.NewPCG(1, 0)), make([]float64, 52*years), make([]float64, 52*years)
	for i := range days {
		year := float64(i) / 52
		days[i], y[i] = 7*float64(i), 300+1.3*year+3*math.Sin(2*math.Pi*year)+rng.NormFloat64()/3
	}
	return &data.Set{X: must(data.NewDense(len(y), 1, days)), Columns: []data.Column{{Name: "day", Kind: kind}}, Target: &data.Target{Values: y}}
}

func TestALeftOutLambdaDoesNotExplodeBeyondASeries(t *testing.T) {
	for _, c := range []struct {
		years int
		kind  data.Kind
	}{{5, data.Date}, {9, data.Date}, {24, data.Number}} {
		d, end := series(c.years, c.kind), 52*(c.years-1-c.years/8)
		later := d.Slice(end, d.Len())
		if miss := rmse(predict(must(risk.Ridge{}.Fit(t.Context(), d.Slice(0, end))), later).Value, later.Target.Values); miss > 15 {
			t.Errorf("%+v: the error after the last row is %v", c, miss)
		}
	}
}

func TestEmptyColumnsCostAFitNothing(t *testing.T) {
	const width, apart = 1 << 26, 1 << 20
	narrow := graded(words(1, 120, 50), 3)
	narrow.Prepared = true
	wide := narrow.WithX(narrow.X.Move(width, func(j int) int { return j * apart }), nil)
	for _, e := range []model.Estimator{
		risk.Ridge{}, risk.Ridge{Kernel: kernel.Linear{}}, risk.Huber{Kernel: kernel.Linear{}}, risk.Ridge{Lambda: new(1.0), Rank: 20},
		risk.Logistic{Kernel: kernel.Linear{}}, risk.Centroid{}, risk.Centroid{Kernel: kernel.Linear{}},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		m := must(e.Train(t.Context(), wide))
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > width {
			t.Errorf("%T%+[1]v took %d bytes", e, after.TotalAlloc-before.TotalAlloc)
		}
		got, want := predict(m, wide), predict(must(e.Train(t.Context(), narrow)), narrow)
		near(t, "the values and scores", append(got.Value, got.ClassScores...), append(want.Value, want.ClassScores...), 1e-5)
	}
}

func TestALinearCentroidKeepsOnlyTheMeans(t *testing.T) {
	d, test := weighted(graded(waves(1, 90, 3), 3)), waves(2, 10, 3)
	linear := must(risk.Centroid{Kernel: kernel.Rescale{Kernel: kernel.Linear{}}}.Fit(t.Context(), d))
	same := must(risk.Centroid{Kernel: kernel.Rescale{Kernel: kernel.Poly{Degree: 1, Gamma: 1, Offset: new(0.0)}}}.Fit(t.Context(), d))
	near(t, "the scores", predict(linear, test).ClassScores, predict(same, test).ClassScores, 1e-12)
	if rows := linear.Expansion.Rows.Len(); rows != 3 {
		t.Errorf("the model has %d rows", rows)
	}
}
