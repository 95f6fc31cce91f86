package online_test

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/modeltest"
	"github.com/kernfit/kernfit/online"
)

var (
	unitRBF = kernel.RBF{Gamma: 1}
	// disc has two classes that overlap a little.
	disc source = func(random *rand.Rand, _ int) ([]float64, float64) {
		x := normal(random, 2)
		return x, math.Copysign(1, math.Hypot(x[0], x[1])-1.2+0.05*random.NormFloat64())
	}
	wave source = func(random *rand.Rand, _ int) ([]float64, float64) {
		x := normal(random, 2)
		return x, 100 + math.Sin(2*x[0]) + x[1] + 0.1*random.NormFloat64()
	}
)

func TestEveryLearnerKeepsTheContracts(t *testing.T) {
	const unscaled = modeltest.Units | modeltest.Origin
	mixed := kernel.Sum{Terms: []kernel.Kernel{kernel.Laplace{}, kernel.Poly{Degree: 2}}}
	for _, c := range []struct {
		estimator model.Estimator
		dependsOn modeltest.Dependence
	}{
		{online.Perceptron{Passes: 5}, 0},
		{online.Perceptron{Passes: 5, Kernel: kernel.Linear{}}, unscaled},
		{online.NORMA{Passes: 2, Budget: 40}, 0},
		{online.NORMA{Passes: 2, Nu: 0.3, Kernel: mixed}, 0},
		{online.NORMA{Passes: 2, Loss: online.Squared, Budget: 40}, 0},
		{online.NORMA{Passes: 2, Loss: online.Squared, Kernel: kernel.Linear{}}, unscaled},
		{online.NORMA{Passes: 2, Loss: online.Tube, Nu: 0.5}, 0},
		{online.NORMA{Passes: 2, Loss: online.Huber}, 0},
		{online.NORMA{Passes: 2, Loss: online.Novelty}, 0},
		{online.Alarm{}, 0},
	} {
		if err := modeltest.Check(c.estimator, modeltest.Options{DependsOn: modeltest.RowOrder | c.dependsOn}); err != nil {
			t.Errorf("%T%+[1]v: %v", c.estimator, err)
		}
	}
}

// The rows are separated by a known function of norm 1, so γ is known apart from the fit.
func TestThePerceptronKeepsNovikoffsBound(t *testing.T) {
	a, b := data.Row{Vector: data.Vector{Values: []float64{1, 0, 0}}}, data.Row{Vector: data.Vector{Values: []float64{0, -1, 0}}}
	for _, k := range []kernel.Kernel{kernel.Linear{}, kernel.RBF{Gamma: 0.3}} {
		norm := math.Sqrt(k.Eval(a, a) + k.Eval(b, b) - 2*k.Eval(a, b))
		for _, γ := range []float64{0.3, 0.1, 0.03} {
			radius := 0.0
			d := source(func(random *rand.Rand, _ int) ([]float64, float64) {
				for {
					x := data.Row{Vector: data.Vector{Values: normal(random, 3)}}
					if f := (k.Eval(a, x) - k.Eval(b, x)) / norm; math.Abs(f) >= γ {
						radius = max(radius, math.Sqrt(k.Eval(x, x)))
						return x.Values, math.Copysign(1, f)
					}
				}
			}).rows(t, 1000)
			m := must(online.Perceptron{Kernel: k, Intercept: new(false)}.Fit(t.Context(), d))(t)
			report := m.Summary().Learning
			if bound := radius * radius / (γ * γ); report.Updates == 0 || float64(report.Updates) > bound || math.Abs(report.Radius-radius) > 1e-12 {
				t.Errorf("%T, γ = %v: %d updates for a bound of %.0f; radius %v for %v", k, γ, report.Updates, bound, report.Radius, radius)
			}
			if want := marginOf(t, m, d); want <= 0 || math.Abs(*report.Margin-want) > 1e-9 {
				t.Errorf("%T, γ = %v: the margin is reported as %v, and is %v", k, γ, *report.Margin, want)
			}
		}
	}
}

func marginOf(t *testing.T, m *online.Model, d *data.Set) float64 {
	e, norm, least := m.Expansion, 0.0, math.Inf(1)
	for i, f := range must(e.Evaluate(t.Context(), e.Rows))(t) {
		norm += e.Coefficients.Row(0).At(i) * f
	}
	for i, f := range must(e.Evaluate(t.Context(), d))(t) {
		least = min(least, d.Target.Values[i]*f)
	}
	return least / math.Sqrt(norm)
}

// The decay is steep enough for the scale to be multiplied in many times.
func TestNORMAFollowsThePapersRule(t *testing.T) {
	const η, λ, ε = 0.2, 1.5, 0.3
	for loss, slope := range map[online.Loss]func(f, y float64) float64{
		online.Hinge:   func(f, y float64) float64 { return y * max(0, math.Copysign(1, 1-y*f)) },
		online.Squared: func(f, y float64) float64 { return y - f },
		online.Tube:    func(f, y float64) float64 { return math.Copysign(max(0, math.Copysign(1, math.Abs(y-f)-ε)), y-f) },
		online.Huber:   func(f, y float64) float64 { return min(max((y-f)/ε, -1), 1) },
	} {
		for _, k := range []kernel.Kernel{unitRBF, kernel.Linear{}} {
			d := source(func(random *rand.Rand, i int) ([]float64, float64) {
				x, y := disc(random, i)
				return []float64{math.Tanh(x[0]) * 0.8, math.Tanh(x[1]) * 0.8}, y
			}).rows(t, 600)
			e := online.NORMA{Loss: loss, Kernel: k, Rate: η, Lambda: new(λ), Budget: d.Len(), Intercept: new(false)}
			if loss == online.Tube || loss == online.Huber {
				e.Epsilon = new(ε)
			}
			_, answers := run(t, e, d)
			var α []float64
			for i, a := range answers {
				f := 0.0
				for j := range α {
					f += α[j] * k.Eval(d.Row(j), d.Row(i))
					α[j] *= 1 - η*λ
				}
				if α = append(α, η*slope(f, d.Target.Values[i])); math.Abs(a.Value+a.Score-f) > 1e-12 {
					t.Fatalf("%s, %T, row %d: got %+v, want %v", loss, k, i, a, f)
				}
			}
		}
	}
}

func TestNuIsTheShareOfMarginErrorsInTheLongRun(t *testing.T) {
	for loss, s := range map[online.Loss]source{online.Hinge: disc, online.Tube: wave, online.Huber: wave, online.Novelty: wave} {
		d := s.rows(t, 40_000)
		for _, ν := range []float64{0.1, 0.4} {
			l, answers := run(t, online.NORMA{Loss: loss, Nu: ν, Budget: 200}, d)
			report := l.Snapshot().Summary().Learning
			share := float64(report.MarginErrors) / float64(d.Len())
			if math.Abs(share-ν) > 0.005 || loss != online.Huber && report.Updates != report.MarginErrors {
				t.Errorf("%s, ν = %v: the share of margin errors is %v; %+v", loss, ν, share, report)
			}
			if loss == online.Novelty && alarms(answers) != report.MarginErrors {
				t.Errorf("ν = %v: %d rows are novel, and %d are margin errors", ν, alarms(answers), report.MarginErrors)
			}
		}
	}
}

// Every row is far short of the margin, so its coefficient is ηy with or without a budget.
func TestTheTruncationBoundHoldsAndMergingLowersIt(t *testing.T) {
	d := disc.rows(t, 1500)
	fit := func(budget int, merge bool) (scores []float64, bound float64) {
		l, _ := run(t, online.NORMA{Kernel: unitRBF, Rate: 1e-3, Lambda: new(20.0), Budget: budget, Merge: &merge, Intercept: new(false)}, d)
		return must(l.Snapshot().Predict(t.Context(), d))(t).Score, l.Snapshot().Summary().Learning.Truncation
	}
	whole, none := fit(d.Len(), false)
	var bounds []float64
	for _, merge := range []bool{false, true} {
		scores, bound := fit(100, merge)
		for i := range scores {
			if gap := math.Abs(scores[i] - whole[i]); gap > bound {
				t.Fatalf("merge %v: a score is off by %v, and the bound is %v", merge, gap, bound)
			}
		}
		bounds = append(bounds, bound)
	}
	geometric := 1e-3 * math.Pow(0.98, 100) / 0.02
	if none != 0 || math.Abs(bounds[0]/geometric-1) > 1e-6 || bounds[1] > bounds[0]/2 {
		t.Errorf("the bounds are %v without a budget, and %v with; plain truncation should give %v", none, bounds, geometric)
	}
}

func TestTheDefaultsLearnAndFollowAChange(t *testing.T) {
	for _, loss := range []online.Loss{online.Hinge, online.Squared, online.Tube, online.Huber} {
		s, limit := wave, 0.08
		if loss == online.Hinge {
			s = disc
		}
		d := source(func(random *rand.Rand, i int) ([]float64, float64) {
			x, y := s(random, i)
			if i > 10_000 {
				x[0] = 1 - x[0]
			}
			return x, y
		}).rows(t, 20_000)
		_, answers := run(t, online.NORMA{Loss: loss}, d)
		mistakes := 0.0
		for i := 18_000; i < d.Len(); i++ {
			if y := d.Target.Values[i]; loss != online.Hinge {
				mistakes += (answers[i].Value - y) * (answers[i].Value - y) / 2000
			} else if answers[i].Label != data.NumberLabel(y) {
				mistakes += 1.0 / 2000
			}
		}
		if mistakes > limit {
			t.Errorf("%s: the mean loss is %v", loss, mistakes)
		}
	}
}

func TestASavedSnapshotPredictsAsTheLearnerAndResumesExactly(t *testing.T) {
	d := source(func(random *rand.Rand, i int) ([]float64, float64) {
		x := normal(random, 3)
		return x, float64(min(i/300+1, int(math.Abs(2*x[0])))) // new classes keep coming
	}).rows(t, 2500)
	for _, e := range []online.Estimator{
		online.Perceptron{Budget: 50}, online.Perceptron{Kernel: kernel.Linear{}}, online.NORMA{Budget: 70, Nu: 0.3},
		online.NORMA{Loss: online.Huber, Nu: 0.2, Budget: 30}, online.NORMA{Loss: online.Novelty, Budget: 30}, online.Alarm{Budget: 100},
	} {
		_, want := run(t, e, d)
		l, got := run(t, e, d.Slice(0, 200))
		for from := 200; from < d.Len(); from += 460 {
			var file bytes.Buffer
			if err := model.Save(&file, l.Snapshot()); err != nil {
				t.Fatal(err)
			}
			m, rows := must(model.Load(&file))(t).(online.Snapshot), d.Slice(from, from+460)
			l = must(m.Resume())(t)
			got = append(got, must(l.Learn(t.Context(), rows))(t)...)
			p, a := must(m.Predict(t.Context(), rows))(t), got[from]
			if first := slices.Concat(p.Value, p.Score); len(first) > 0 && math.Abs(first[0]-a.Value-a.Score) > 1e-9 || p.Class != nil && p.Label(0) != a.Label {
				t.Errorf("%T, row %d: the snapshot differs from the answer %+v", e, from, a)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%T%+[1]v: resuming changed the answers", e)
		}
	}
}

func TestABadRowChangesNothing(t *testing.T) {
	d, bad := wave.rows(t, 400), must(data.FromRows([][]float64{{math.NaN(), 0}, {1e200, 0}}))(t)
	for _, e := range []online.Estimator{online.NORMA{Loss: online.Squared}, online.Alarm{}} {
		_, want := run(t, e, d)
		l, _ := run(t, e, d.Slice(0, 200))
		for _, a := range must(l.Learn(t.Context(), bad.WithTarget(&data.Target{Values: []float64{1, 1}})))(t) {
			if a.Ready || !errors.Is(a.Err, data.ErrInvalid) {
				t.Errorf("%T: got %+v", e, a)
			}
		}
		if !slices.Equal(must(l.Learn(t.Context(), d.Slice(200, 400)))(t), want[200:]) {
			t.Errorf("%T: the later answers changed", e)
		}
	}
}

func TestSettingsOutOfRangeAreRefused(t *testing.T) {
	for _, e := range []online.Estimator{
		online.NORMA{Loss: "log"}, online.NORMA{Nu: 1}, online.NORMA{Loss: online.Squared, Nu: 0.1}, online.NORMA{Epsilon: new(1.0)},
		online.NORMA{Rate: math.NaN()}, online.NORMA{Lambda: new(10.0)}, online.NORMA{Budget: -1}, online.Perceptron{Passes: -1},
		online.Alarm{FalseAlarm: 0.5}, online.Alarm{Memory: 100, Budget: 200}, online.Alarm{Budget: 1},
	} {
		if _, err := e.Train(t.Context(), disc.rows(t, 50)); !errors.Is(err, data.ErrInvalid) {
			t.Errorf("%T%+[1]v: got %v", e, err)
		}
	}
}

func TestNeitherADateNorAWildCellDrownsALinearLearner(t *testing.T) {
	d := source(func(random *rand.Rand, _ int) ([]float64, float64) {
		x := normal(random, 2)
		return []float64{x[0] / 1000, 19000 + 300*x[1]}, math.Copysign(1, x[0])
	}).rows(t, 400)
	d.X.Row(7).Values[0] = -9999
	for _, e := range []model.Estimator{online.NORMA{Kernel: kernel.Linear{}}, online.Perceptron{Kernel: kernel.Linear{}}, online.NORMA{Loss: online.Squared, Kernel: kernel.Linear{}}} {
		p, right := must(must(e.Train(t.Context(), d))(t).Predict(t.Context(), d))(t), 0
		for i, score := range append(p.Score, p.Value...) {
			if score*d.Target.Values[i] > 0 {
				right++
			}
		}
		if right < 380 {
			t.Errorf("%+v gets %d of 400 signs right", e, right)
		}
	}
}

func TestARegressionThatDivergesFails(t *testing.T) {
	d := source(func(random *rand.Rand, _ int) ([]float64, float64) {
		x := normal(random, 1)
		return x, math.Sin(3 * x[0])
	}).rows(t, 300)
	for _, k := range []kernel.Kernel{kernel.Tanh{}, kernel.Box{}} {
		if _, err := (online.NORMA{Loss: online.Squared, Kernel: k}).Fit(t.Context(), d); err == nil || !strings.Contains(err.Error(), "diverged") {
			t.Errorf("with %T the error is %v", k, err)
		}
	}
	short := online.NORMA{Loss: online.Squared, Kernel: kernel.Tanh{Gamma: 0.5, Offset: -1}, Passes: 1}
	if _, err := short.Fit(t.Context(), wave.rows(t, 40)); err == nil || !strings.Contains(err.Error(), "diverged") {
		t.Errorf("after a short fit the error is %v", err)
	}
}

// A sixth of the labels are flipped, so a perceptron's last f is anywhere, and a budget is soon full.
func TestAFitLearnsNoisyClassesWithinAnyBudget(t *testing.T) {
	noisy := source(func(random *rand.Rand, _ int) ([]float64, float64) {
		x := normal(random, 4)
		return x, math.Copysign(1, x[0]+x[1]) * math.Copysign(1, random.Float64()-1.0/6)
	}).rows(t, 3000)
	for _, e := range []model.Estimator{
		online.Perceptron{Passes: 3}, online.Perceptron{Passes: 3, Budget: 100}, online.Perceptron{Passes: 3, Kernel: kernel.Linear{}}, online.NORMA{Passes: 3, Budget: 100},
	} {
		wrong := 0
		for i, score := range must(must(e.Train(t.Context(), noisy))(t).Predict(t.Context(), noisy))(t).Score {
			if x := noisy.X.Row(i).Values; score*(x[0]+x[1]) < 0 {
				wrong++
			}
		}
		if wrong > noisy.Len()/12 {
			t.Errorf("%+v puts %d rows on the wrong side of the true boundary", e, wrong)
		}
	}
}

func TestThePerceptronsAverageIsThatOfItsSteps(t *testing.T) {
	d := disc.rows(t, 200)
	l, mean := must(online.Perceptron{Kernel: unitRBF}.Start(d))(t), make([]float64, d.Len())
	for i := range d.Len() {
		must(l.Learn(t.Context(), d.Slice(i, i+1)))(t)
		floats.AddScaled(mean, 1/float64(d.Len()), must(l.Snapshot().Predict(t.Context(), d))(t).Score)
	}
	m := must(online.Perceptron{Kernel: unitRBF, Passes: 1, Ordered: true}.Fit(t.Context(), d))(t)
	if got := must(m.Predict(t.Context(), d))(t).Score; !floats.EqualApprox(got, mean, 1e-4) {
		t.Errorf("the scores are %v, want %v", got[:3], mean[:3])
	}
}

func TestAWildTargetIsNamedAndSpoilsNothing(t *testing.T) {
	d := source(func(random *rand.Rand, i int) ([]float64, float64) {
		x, y := wave(random, i)
		switch {
		case i == 3 || i >= 700 && i < 720:
			y = -9999
		case i >= 2000: // a lasting change
			y += 1000
		}
		return x, y
	}).rows(t, 6000)
	e := online.NORMA{Loss: online.Squared}
	if _, err := e.Fit(t.Context(), d.Slice(0, 500)); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "row 4:") {
		t.Errorf("the fit's error is %v", err)
	}
	_, answers := run(t, e, d)
	for i, a := range answers {
		y := d.Target.Values[i]
		if wild := y == -9999; (a.Err != nil) != wild && (i < 2000 || i > 2020) {
			t.Errorf("row %d: the error is %v", i, a.Err)
		}
	}
	for i, most := range map[int]float64{730: 1, 5999: 100} {
		if miss := math.Abs(answers[i].Value - d.Target.Values[i]); miss > most {
			t.Errorf("row %d is missed by %v", i, miss)
		}
	}
}

func TestALinearLearnerOutlastsAClockThatRunsOn(t *testing.T) {
	d := source(func(random *rand.Rand, i int) ([]float64, float64) {
		x := random.NormFloat64()
		return []float64{1.7e9 + 60*float64(i), x}, math.Copysign(1, x)
	}).rows(t, 10_000)
	l, right := must(online.NORMA{Kernel: kernel.Linear{}}.Start(d.Slice(0, 100)))(t), 0
	for i, a := range must(l.Learn(t.Context(), d))(t) {
		if i >= 9000 && a.Label == d.Target.Label(i) {
			right++
		}
	}
	if right < 950 {
		t.Errorf("%d of the last 1,000 rows are right", right)
	}
}
