package svm_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/svm"
	"github.com/kernfit/kernfit/table"
)

// read takes the last column as the target of a file whose name starts with train.
func read(t *testing.T, folder, name string) *data.Set {
	t.Helper()
	supervised := strings.HasPrefix(name, "train") && folder != "one-class-small-nu"
	file, err := table.Read(t.Context(), "../testdata/cases/"+folder+"/"+name+".csv", table.Options{NoTarget: !supervised})
	if err != nil {
		t.Fatal(err)
	}
	return file.Set
}

func columns(d *data.Set, from, to int) (values []float64) {
	for i := range d.Len() {
		values = append(values, d.X.Row(i).Values[from:to]...)
	}
	return values
}

func TestATiedVoteGoesByScoresNotByNames(t *testing.T) {
	test, want := read(t, "vote-tie", "test"), read(t, "vote-tie", "expected")
	for k, name := range []string{"train", "train-renamed"} {
		p := predict(t, train(t, svm.SVC{C: 1, Kernel: kernel.Linear{}}, read(t, "vote-tie", name)), test, model.Pairwise)
		for i, label := range want.Text[k].Values {
			if p.Label(i) != label {
				t.Errorf("%s: row %d is %s, want %s", name, i, p.Label(i), label)
			}
		}
		if name == "train" {
			near(t, "pairwise scores", p.Pairwise, columns(want, 0, 3), 0.005)
		}
	}
}

func TestAnInfeasibleNuIsRefusedWithItsLimit(t *testing.T) {
	d, k := read(t, "nu-infeasible", "train"), kernel.RBF{Gamma: 0.5}
	for _, nu := range []float64{0.5, 0.21} {
		_, err := svm.NuSVC{Nu: nu, Kernel: k}.Fit(t.Context(), d)
		refused(t, err, "at most 0.2 here", "classes 1 and 3")
	}
	for _, nu := range []float64{0.2, 0.19} {
		if right := countRight(predict(t, train(t, svm.NuSVC{Nu: nu, Kernel: k}, d), d), d); right != 70 {
			t.Errorf("nu = %v labels %d of 70 rows right", nu, right)
		}
	}
}

func TestASmallNuFlagsFewRows(t *testing.T) {
	d, test := read(t, "one-class-small-nu", "train"), read(t, "one-class-small-nu", "test")
	for nu, limits := range map[float64][2]int{0.05: {30, 50}, 1e-3: {0, 1}, 1e-4: {0, 0}, 1e-6: {0, 0}} {
		m := train(t, svm.OneClass{Nu: nu, Kernel: kernel.RBF{Gamma: 0.5}}, d)
		p := predict(t, m, d)
		if flagged := count(p.Rows, func(i int) bool { return p.Novel[i] }); flagged < limits[0] || flagged > limits[1] {
			t.Errorf("nu = %v flags %d rows, want %d to %d", nu, flagged, limits[0], limits[1])
		}
		if negative := count(p.Rows, func(i int) bool { return p.Score[i] < 0 }); nu < 0.05 && negative > 35 {
			t.Errorf("nu = %v gives %d rows a negative score", nu, negative)
		}
		if novel := predict(t, m, test).Novel; !slices.Equal(novel, []bool{false, true, true}) {
			t.Errorf("nu = %v calls the test rows %v", nu, novel)
		}
	}
}

func TestUnscaledColumnsAreSolvedOrReported(t *testing.T) {
	d, want := read(t, "unscaled-stall", "train"), columns(read(t, "unscaled-stall", "expected"), 0, 1)
	notConverged := func(err error) bool {
		failure, ok := errors.AsType[*model.ConvergenceError](err)
		return ok && strings.Contains(failure.Advice, "scale") && !failure.Summary.Optimum.Converged
	}
	linear := train(t, svm.SVC{C: 1, Kernel: kernel.Linear{}}, d)
	near(t, "scores", predict(t, linear, d).Score, want, 0.005)
	near(t, "objective", []float64{linear.Summary().Optimum.Objective}, []float64{-8.075937}, 1e-4)
	if _, err := (svm.SVC{C: 1, Kernel: kernel.Poly{Degree: 3, Gamma: 1}}).Fit(t.Context(), d); !notConverged(err) {
		t.Errorf("the cubic kernel ends with %v", err)
	}
	mean, variance := d.X.Moments(nil)
	for j, v := range variance {
		variance[j] = 1 / math.Sqrt(v)
	}
	d = d.WithX(d.X.Affine(mean, variance), d.Columns)
	if right := countRight(predict(t, train(t, svm.SVC{C: 1, Kernel: kernel.Linear{}}, d), d), d); right != 36 {
		t.Errorf("standardised, %d of 40 rows are right", right)
	}
}

func TestEpochTimestampsLoseNoDigits(t *testing.T) {
	m := train(t, svm.SVR{C: 10, Epsilon: new(0.05), Kernel: kernel.RBF{Gamma: 0.005}}, read(t, "epoch-timestamps", "train"))
	near(t, "predictions", predict(t, m, read(t, "epoch-timestamps", "test")).Value, columns(read(t, "epoch-timestamps", "expected"), 1, 2), 0.01)
}
