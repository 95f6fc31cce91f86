package svm_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/svm"
)

// plane has the target 2000·x₁ + 5, beside a far wider column that does not matter.
func plane() *data.Set {
	random, rows, y := rand.New(rand.NewPCG(1, 2)), make([][]float64, 200), make([]float64, 200)
	for i := range rows {
		rows[i] = []float64{random.NormFloat64() / 1000, 50_000 + 9000*random.NormFloat64()}
		y[i] = 2000*rows[i][0] + 5
	}
	d, _ := data.FromRows(rows)
	return d.WithTarget(&data.Target{Values: y})
}

func TestALinearMachineWithoutACostFindsANarrowColumn(t *testing.T) {
	m, err := svm.SVR{Kernel: kernel.Linear{}}.Fit(t.Context(), plane())
	if err != nil {
		t.Fatal(err)
	}
	w, b, err := m.Expansion.LinearWeights()
	if err != nil || math.Abs(w.Row(0).At(0)-2000) > 200 || math.Abs(b[0]+50_000*w.Row(0).At(1)-5) > 0.3 {
		t.Errorf("the weights are %v and the bias %v, with the error %v", w.Row(0), b, err)
	}
}

func TestWildTargetsDoNotSetTheTubeOrTheCost(t *testing.T) {
	d := plane()
	d.Target.Values[0], d.Target.Values[1] = 99999, 99999
	m, err := svm.SVR{}.Fit(t.Context(), d)
	if err != nil {
		t.Fatal(err)
	}
	if s := m.Estimator().(svm.SVR); math.Abs(s.C-2) > 0.3 || math.Abs(*s.Epsilon-0.2) > 0.03 {
		t.Errorf("c is %v and epsilon %v, where the other targets' standard deviation is 2", s.C, *s.Epsilon)
	}
}
