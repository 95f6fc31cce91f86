package svm_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/svm"
)

var gaussian = kernel.RBF{Gamma: 0.5}

// blobs puts n rows in two columns around a circle, a class at each of some places, with unit noise.
func blobs(n, classes int, radius float64) *data.Set {
	random, rows, target := rand.New(rand.NewPCG(uint64(n), 1)), make([][]float64, n), &data.Target{}
	for i := range rows {
		y, x := math.Sincos(2 * math.Pi * float64(i%classes) / float64(classes))
		rows[i] = []float64{radius*x + random.NormFloat64(), radius*y + random.NormFloat64()}
		target.Values = append(target.Values, float64(i%classes))
	}
	d, _ := data.FromRows(rows)
	return d.WithTarget(target)
}

// wave has the target sin(x₁) plus noise of 0.2.
func wave(n int) *data.Set {
	d, random := blobs(n, 1, 0), rand.New(rand.NewPCG(2, 2))
	for i := range n {
		d.Target.Values[i] = math.Sin(d.X.Row(i).At(0)) + 0.2*random.NormFloat64()
	}
	return d
}

func train(t *testing.T, e model.Estimator, d *data.Set) model.Model {
	t.Helper()
	m, err := e.Train(t.Context(), d)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func predict(t *testing.T, m model.Model, d *data.Set, extras ...model.Extra) *model.Prediction {
	t.Helper()
	p, err := m.Predict(t.Context(), d, extras...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func outputs(p *model.Prediction) []float64 { return slices.Concat(p.Score, p.Value, p.Pairwise) }

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) || len(got) == 0 {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	for i := range got {
		if !(math.Abs(got[i]-want[i]) <= tolerance) {
			t.Fatalf("%s: value %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

func refused(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), word) {
			t.Errorf("the error is %v; want a refusal that says %q", err, word)
		}
	}
}

func count(n int, is func(i int) bool) (total int) {
	for i := range n {
		if is(i) {
			total++
		}
	}
	return total
}

func countRight(p *model.Prediction, d *data.Set) int {
	return count(p.Rows, func(i int) bool { return p.Label(i) == d.Target.Label(i) })
}

// squaredNorm returns ‖w‖² = βᵀKβ of a machine, from the kernel's definition.
func squaredNorm(e *model.Expansion) (sum float64) {
	beta := e.Coefficients.Row(0)
	for i := range e.Rows.Len() {
		for j := range e.Rows.Len() {
			sum += beta.At(i) * beta.At(j) * e.Kernel.Eval(e.Rows.Row(i), e.Rows.Row(j))
		}
	}
	return sum
}

func TestThePrimalObjectiveIsTheDualPlusTheGap(t *testing.T) {
	classes, numbers := blobs(300, 2, 1), wave(300)
	for name, c := range map[string]struct {
		estimator model.Estimator
		set       *data.Set
		loss      func(p *model.Prediction, i int, y float64) float64
	}{
		"svc": {svm.SVC{C: 3, Kernel: gaussian}, classes, func(p *model.Prediction, i int, y float64) float64 {
			return 3 * max(0, 1-(2*y-1)*p.Score[i])
		}},
		"svr": {svm.SVR{C: 2, Epsilon: new(0.1), Kernel: gaussian}, numbers, func(p *model.Prediction, i int, y float64) float64 {
			return 2 * max(0, math.Abs(y-p.Value[i])-0.1)
		}},
		"one-class with c": {svm.OneClass{C: 0.1, Kernel: gaussian}, numbers, func(p *model.Prediction, i int, _ float64) float64 {
			return 0.1 * max(0, -p.Score[i])
		}},
	} {
		m := train(t, c.estimator, c.set)
		support, _ := model.As[interface{ Support() *model.Expansion }](m)
		p, primal, report := predict(t, m, c.set), squaredNorm(support.Support())/2, m.Summary().Optimum
		for i, y := range c.set.Target.Values {
			primal += c.loss(p, i, y)
		}
		if math.Abs(primal+report.Objective-report.DualityGap) > 1e-5*primal || report.DualityGap > 1e-3*primal {
			t.Errorf("%s: the primal is %v, the dual %v and the gap %v", name, primal, report.Objective, report.DualityGap)
		}
	}
}

func TestANuMachineIsItsPlainTwinAndNuBoundsItsErrors(t *testing.T) {
	const n, nu = 400, 0.4
	classes, numbers := blobs(n, 2, 1.5), wave(n)
	classifier, _ := train(t, svm.NuSVC{Nu: nu, Kernel: gaussian}, classes).(*svm.Classifier)
	scores := predict(t, classifier, classes).Score
	near(t, "svc", predict(t, train(t, svm.SVC{C: 1 / classifier.Widths[0], Kernel: gaussian}, classes), classes).Score, scores, 0.005)
	regressor, _ := train(t, svm.NuSVR{C: 1, Nu: nu, Kernel: gaussian}, numbers).(*svm.Regressor)
	values := predict(t, regressor, numbers).Value
	near(t, "svr", predict(t, train(t, svm.SVR{C: 1, Epsilon: new(regressor.Epsilon()), Kernel: gaussian}, numbers), numbers).Value, values, 0.005)
	detector := train(t, svm.OneClass{Nu: nu, Kernel: gaussian}, numbers)
	novel := predict(t, detector, numbers).Novel
	for m, wrong := range map[model.Model]func(i int) bool{
		classifier: func(i int) bool { return scores[i]*(2*classes.Target.Values[i]-1) < 0.998 },
		regressor:  func(i int) bool { return math.Abs(values[i]-numbers.Target.Values[i]) > regressor.Epsilon()+0.002 },
		detector:   func(i int) bool { return novel[i] },
	} {
		if errors, support := count(n, wrong), m.Summary().SupportVectors; errors > nu*n || support < nu*n {
			t.Errorf("%T has %d errors and %d support vectors, where ν·n is %v", m, errors, support, nu*n)
		}
	}
}

func TestNuSVRHasNoTubeWhenItsBoundIsSlack(t *testing.T) {
	d := wave(100)
	m, _ := train(t, svm.NuSVR{C: 1, Nu: 1, Kernel: gaussian}, d).(*svm.Regressor)
	near(t, "epsilon", []float64{m.Epsilon()}, []float64{0}, 1e-4)
	near(t, "values", predict(t, m, d).Value, predict(t, train(t, svm.SVR{C: 1, Epsilon: new(0.0), Kernel: gaussian}, d), d).Value, 0.002)
}

func TestTheHardMarginSeparatesOrSaysThatItCannot(t *testing.T) {
	d, _ := data.FromRows([][]float64{{0, 0}, {-1, 3}, {4, 0}, {6, -2}})
	d.Target = &data.Target{Labels: []string{"a", "a", "b", "b"}}
	hard := svm.SVC{C: math.Inf(1), Kernel: kernel.Linear{}}
	m, _ := train(t, hard, d).(*svm.Classifier)
	w, _, err := m.Expansion.LinearWeights()
	if err != nil {
		t.Fatal(err)
	}
	near(t, "w, b and the objective", append(slices.Clone(w.Row(0).Values), m.Expansion.Bias[0], m.Objectives[0]), []float64{0.5, 0, -1, -0.125}, 1e-3)
	for _, n := range []int{60, 500, 3000} {
		_, err = hard.Fit(t.Context(), blobs(n, 2, 1))
		refused(t, err, "not separable")
	}
	_, err = svm.NuSVC{Nu: 0.05, Kernel: kernel.Linear{}}.Fit(t.Context(), blobs(300, 2, 0.5))
	refused(t, err, "raise nu")
}

func TestATinyCostIsStillSolved(t *testing.T) {
	d := blobs(301, 2, 1).Subset(rand.New(rand.NewPCG(1, 1)).Perm(301)[:200])
	rough, exact := train(t, svm.SVC{C: 1e-5, Kernel: gaussian}, d), train(t, svm.SVC{C: 1e-5, Kernel: gaussian, Tol: 1e-9}, d)
	want := predict(t, exact, d).Score
	near(t, "scores", predict(t, rough, d).Score, want, 0.01*(slices.Max(want)-slices.Min(want)))
}

func TestAWideColumnDoesNotSilenceTheOthersInALinearMachine(t *testing.T) {
	d, rows := blobs(300, 2, 2), make([][]float64, 300)
	for i := range rows {
		rows[i] = []float64{d.X.Row(i).At(0), float64(19000 + i*37%300*5)} // the second is a date that means nothing
	}
	dated, _ := data.FromRows(rows)
	dated.Target = d.Target
	if right := countRight(predict(t, train(t, svm.SVC{Kernel: kernel.Linear{}}, dated), dated), dated); right < 285 {
		t.Errorf("%d of 300 rows are right", right)
	}
}

func TestAClassWeightIsAWeightOnItsRows(t *testing.T) {
	d := blobs(200, 2, 1)
	byClass := train(t, svm.SVC{Kernel: gaussian, ClassWeight: multiclass.Weight{Of: map[string]float64{"1": 4}}}, d)
	for _, y := range d.Target.Values {
		d.Weights = append(d.Weights, 1+3*y)
	}
	near(t, "scores", predict(t, byClass, d).Score, predict(t, train(t, svm.SVC{Kernel: gaussian}, d), d).Score, 1e-9)
	_, err := svm.SVC{ClassWeight: multiclass.Weight{Of: map[string]float64{"7": 2}}}.Fit(t.Context(), d)
	refused(t, err, "no row has the class 7", "0, 1")
}

func TestAWarmStartSavesStepsAndChangesNothingElse(t *testing.T) {
	d := blobs(3000, 3, 2)
	first, _ := train(t, svm.SVC{C: 1, Kernel: gaussian}, d.Subset(rand.New(rand.NewPCG(1, 1)).Perm(3000)[:2990])).(*svm.Classifier)
	cold, warm := train(t, svm.SVC{C: 1, Kernel: gaussian}, d), train(t, svm.SVC{C: 1, Kernel: gaussian, Start: first}, d)
	near(t, "scores", predict(t, warm, d, model.Pairwise).Pairwise, predict(t, cold, d, model.Pairwise).Pairwise, 0.01)
	if w, c := warm.Summary().Optimum.Steps, cold.Summary().Optimum.Steps; w >= c {
		t.Errorf("a warm start takes %d steps, and a cold one %d", w, c)
	}
}

func TestAPrecomputedKernelGivesTheSameModel(t *testing.T) {
	d, rows := blobs(150, 3, 2), make([][]float64, 150)
	for i := range rows {
		for j := range rows {
			rows[i] = append(rows[i], gaussian.Eval(d.Row(i), d.Row(j)))
		}
	}
	matrix, _ := data.FromRows(rows)
	matrix.Target = d.Target
	fold := rand.New(rand.NewPCG(1, 1)).Perm(150)[:100]
	got := predict(t, train(t, svm.SVC{Kernel: kernel.Precomputed{}}, matrix.Subset(fold)), matrix, model.Pairwise)
	near(t, "scores", got.Pairwise, predict(t, train(t, svm.SVC{Kernel: gaussian}, d.Subset(fold)), d, model.Pairwise).Pairwise, 0.005)
	rows[3][5] += 0.1
	matrix, _ = data.FromRows(rows)
	_, err := svm.SVC{Kernel: kernel.Precomputed{}}.Fit(t.Context(), matrix.WithTarget(d.Target))
	refused(t, err, "row 6", "not symmetric")
}

// plain hides an estimator's other methods.
type plain struct{ model.Estimator }

func TestSharedOneVsRestEqualsSeparateFits(t *testing.T) {
	d, base := blobs(240, 4, 2), svm.SVC{C: 2, Kernel: gaussian}
	shared, separate := train(t, multiclass.OneVsRest{Base: base}, d), train(t, multiclass.OneVsRest{Base: plain{base}}, d)
	near(t, "scores", predict(t, shared, d).ClassScores, predict(t, separate, d).ClassScores, 0.005)
	if a, b := shared.Summary().SupportVectors, separate.Summary().SupportVectors; a >= b {
		t.Errorf("the shared model keeps %d rows, and the separate ones %d", a, b)
	}
}

func TestASweepAgreesWithSeparateFits(t *testing.T) {
	order := rand.New(rand.NewPCG(3, 3)).Perm(400)
	splits := []model.Split{{Train: order[:300], Test: order[300:]}, {Train: order[100:], Test: order[:100]}}
	own := kernel.Func(gaussian.Eval)
	for d, candidates := range map[*data.Set][]model.Estimator{
		blobs(400, 3, 2): {svm.SVC{C: 4, Kernel: gaussian}, svm.SVC{C: 1, Kernel: gaussian}, svm.SVC{Kernel: kernel.RBF{Gamma: 2}}, svm.SVC{}, svm.SVC{Kernel: own}, svm.SVC{C: -1}},
		blobs(400, 2, 1): {svm.NuSVC{Nu: 0.5}, svm.NuSVC{Nu: 0.7}, svm.OneClass{Nu: 0.1}, svm.OneClass{Nu: 0.3}, svm.OneClass{C: 0.1}},
		wave(400):        {svm.SVR{C: 1}, svm.SVR{C: 3, Epsilon: new(0.2)}, svm.NuSVR{C: 1, Nu: 0.2}, svm.NuSVR{C: 2, Nu: 0.6}},
	} {
		var trials []model.Trial
		var mutex sync.Mutex
		sweep := model.Sweep{Data: d, Candidates: candidates, Splits: splits, Extras: []model.Extra{model.Pairwise}, Report: func(trial model.Trial) {
			mutex.Lock()
			defer mutex.Unlock()
			trials = append(trials, trial)
		}}
		if err := sweep.Run(t.Context()); err != nil || len(trials) != 2*len(candidates) {
			t.Fatalf("the sweep ends with %v after %d trials", err, len(trials))
		}
		for _, trial := range trials {
			split := splits[trial.Split]
			m, err := candidates[trial.Candidate].Train(t.Context(), d.Subset(split.Train))
			if (err == nil) != (trial.Err == nil) {
				t.Fatalf("alone the error is %v, and in the sweep %v", err, trial.Err)
			} else if err == nil {
				near(t, "outputs", outputs(trial.Prediction), outputs(predict(t, m, d.Subset(split.Test), model.Pairwise)), 0.01)
			}
		}
	}
}

func TestImpossibleSettingsAreRefusedByName(t *testing.T) {
	labelled := blobs(20, 2, 1)
	labelled.Target = &data.Target{Labels: slices.Repeat([]string{"a", "b"}, 10)}
	for words, e := range map[string]model.Estimator{
		"svc: c is -1": svm.SVC{C: -1}, "svc: tol is NaN": svm.SVC{Tol: math.NaN()}, "svc: gap is 2": svm.SVC{Gap: 2},
		"nusvc: nu is 1.5": svm.NuSVC{Nu: 1.5}, "rbf: gamma is -2": svm.SVC{Kernel: kernel.RBF{Gamma: -2}},
		"nu or c, not both": svm.OneClass{Nu: 0.1, C: 1}, "svr: c is +Inf": svm.SVR{C: math.Inf(1)},
		`labels such as "a"`: svm.NuSVR{}, "not finite": svm.SVC{Kernel: kernel.Poly{Degree: 900, Gamma: 10}},
	} {
		_, err := e.Train(t.Context(), labelled)
		refused(t, err, words)
	}
}
