package svm_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/svm"
)

func TestTheThreeSolversAgree(t *testing.T) {
	t.Run("few rows, which the interior-point method takes whole", func(t *testing.T) { compareSolvers(t, 100) })
	t.Run("more, of which it takes a part", func(t *testing.T) { compareSolvers(t, 240) })
}

func compareSolvers(t *testing.T, n int) {
	t.Helper()
	const tol = 1e-6
	classes, numbers := blobs(n, 3, 1.5), wave(n)
	for _, k := range []kernel.Kernel{gaussian, kernel.Poly{Degree: 2, Gamma: 0.5}} {
		all := func(s svm.Solver) []model.Estimator {
			return []model.Estimator{
				svm.SVC{C: 5, Kernel: k, Tol: tol, Solver: s}, svm.NuSVC{Nu: 0.6, Kernel: k, Tol: tol, Solver: s},
				svm.SVR{C: 5, Kernel: k, Tol: tol, Solver: s}, svm.NuSVR{C: 5, Nu: 0.4, Kernel: k, Tol: tol, Solver: s},
				svm.NuSVR{C: 5, Nu: 1, Kernel: k, Tol: tol, Solver: s}, svm.Quantile{Tau: 0.8, Kernel: k, Tol: tol, Solver: s},
				svm.OneClass{Nu: 0.2, Kernel: k, Tol: tol, Solver: s}, svm.OneClass{C: 0.1, Kernel: k, Tol: tol, Solver: s},
				svm.SVDD{Nu: 0.21, Kernel: k, Tol: tol, Solver: s},
			}
		}
		for at, e := range all(svm.SMO{}) {
			d := numbers
			if e.Task() == model.Classification {
				d = classes
			}
			want := train(t, e, d)
			for _, solver := range []svm.Solver{svm.Interior{}, svm.LowRank{Rank: n}} {
				t.Run(fmt.Sprintf("%T/%d %T/%T", k, at, e, solver), func(t *testing.T) {
					got := train(t, all(solver)[at], d)
					near(t, "objective", []float64{got.Summary().Optimum.Objective / want.Summary().Optimum.Objective}, []float64{1}, 1e-6)
					near(t, "outputs", outputs(predict(t, got, d, model.Pairwise)), outputs(predict(t, want, d, model.Pairwise)), 1e-3)
					if steps, machines := got.Summary().Optimum.Steps, max(1, len(got.Summary().Classes)); n <= 100 && steps > 150*machines {
						t.Errorf("%d steps show that SMO did the work", steps)
					}
				})
			}
		}
	}
}

func TestTheInteriorSolverGetsAllDigitsAtTheDefaultTolerance(t *testing.T) {
	for _, e := range []model.Estimator{
		svm.SVC{C: 100, Kernel: gaussian, Solver: svm.Interior{}}, svm.SVC{C: 10, Kernel: gaussian, Solver: svm.LowRank{Rank: 30}},
		svm.NuSVC{Nu: 0.6, Kernel: gaussian, Solver: svm.Interior{}}, svm.SVC{C: 1, Kernel: kernel.Linear{}, Solver: svm.Interior{}},
	} {
		if o := train(t, e, blobs(2500, 2, 1.5)).Summary().Optimum; o.DualityGap > 1e-8*math.Abs(o.Objective) {
			t.Errorf("%+v: the gap is %v of %v", e, o.DualityGap, o.Objective)
		}
	}
}

func TestEverySolverPredictsAConstantTarget(t *testing.T) {
	d := blobs(50, 1, 0)
	for _, solver := range []svm.Solver{svm.SMO{}, svm.Interior{}, svm.LowRank{}} {
		near(t, fmt.Sprintf("%T", solver), predict(t, train(t, svm.SVR{Solver: solver}, d), d).Value, d.Target.Values, 1e-9)
	}
}

func TestALowRankModelHasOnlyRankRows(t *testing.T) {
	d := blobs(2000, 3, 2)
	low, full := train(t, svm.SVC{Solver: svm.LowRank{Rank: 30}}, d), train(t, svm.SVC{}, d)
	if rows, lost := low.Summary().SupportVectors, countRight(predict(t, full, d), d)-countRight(predict(t, low, d), d); rows != 30 || lost > 20 {
		t.Errorf("the model has %d rows, and gets %d fewer of 2000 right", rows, lost)
	}
}

func TestTheCompleteSettingsHaveTheDefaultRank(t *testing.T) {
	m := train(t, svm.SVC{Solver: svm.LowRank{Seed: 3}}, blobs(40, 2, 2))
	if got := m.Estimator().(svm.SVC).Solver; got != (svm.LowRank{Rank: 200, Seed: 3}) {
		t.Errorf("the solver is %+v", got)
	}
}

func TestTheInteriorSolverRefusesWhatItCannotDo(t *testing.T) {
	d := blobs(400, 2, 1)
	_, err := svm.SVC{Kernel: kernel.Tanh{Gamma: 1, Offset: -1}, Solver: svm.Interior{}}.Fit(t.Context(), d)
	refused(t, err, "positive semidefinite")
	for _, solver := range []svm.Solver{svm.Interior{}, svm.LowRank{}} {
		_, err = svm.SVC{Solver: solver}.Fit(job.WithMemory(t.Context(), 1<<14), d)
		refused(t, err, "memory budget")
	}
	_, err = svm.SVC{C: math.Inf(1), Kernel: kernel.Linear{}, Solver: svm.Interior{}}.Fit(t.Context(), d)
	refused(t, err, "not separable")
}

func TestAQuantileHasItsShareOfTargetsBelowIt(t *testing.T) {
	const n = 500
	d := wave(n)
	for _, tau := range []float64{0.1, 0.5, 0.95} {
		values := predict(t, train(t, svm.Quantile{Tau: tau, C: 5}, d), d).Value
		below := count(n, func(i int) bool { return d.Target.Values[i] < values[i]-1e-3 })
		above := count(n, func(i int) bool { return d.Target.Values[i] > values[i]+1e-3 })
		if float64(below) > tau*n || float64(above) > (1-tau)*n || below+above < n-60 {
			t.Errorf("tau = %v has %d targets below and %d above", tau, below, above)
		}
	}
}

func TestTheBallIsTheSmallestOne(t *testing.T) {
	d, _ := data.FromRows([][]float64{{10, 0}, {16, 8}, {13, 5}, {12, 4}, {14, 3}})
	ball, _ := train(t, svm.SVDD{Nu: 0.01, Kernel: kernel.Linear{}}, d).(*svm.Ball)
	near(t, "radius and scores", append(predict(t, ball, d).Score, ball.Radius()), []float64{0, 0, 24, 24, 23, 5}, 1e-3)

	d = wave(300)
	p := predict(t, train(t, svm.SVDD{Nu: 0.2, Kernel: gaussian}, d), d)
	want := predict(t, train(t, svm.OneClass{Nu: 0.2, Kernel: gaussian}, d), d).Score
	for i := range want {
		want[i] *= 2.0 / 60
	}
	near(t, "scores against the one-class machine's, times 2/νn", p.Score, want, 1e-4)
	if flagged := count(300, func(i int) bool { return p.Novel[i] }); flagged > 60 || flagged < 45 {
		t.Errorf("%d rows are flagged, where ν·n is 60", flagged)
	}
}
