package risk_test

import (
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/risk"
)

func TestAClassWeightIsAWeightOnItsRows(t *testing.T) {
	d := graded(waves(1, 80, 2), 3)
	byRow := *d
	for _, y := range d.Target.Values {
		byRow.Weights = append(byRow.Weights, map[bool]float64{true: 4, false: 1}[y == 2])
	}
	plain := risk.Logistic{Lambda: new(0.5), Kernel: kernel.RBF{Gamma: 0.5}}
	byClass := plain
	byClass.ClassWeight.Of = map[string]float64{"2": 4}
	got, want := predict(must(byClass.Fit(t.Context(), d)), d), predict(must(plain.Fit(t.Context(), &byRow)), d)
	near(t, "probabilities", got.Probabilities, want.Probabilities, 1e-6)
}

func TestAFoldMayLackAWeightedClass(t *testing.T) {
	d := waves(1, 5, 2).WithTarget(&data.Target{Labels: []string{"a", "b", "a", "b", "c"}})
	sweep := model.Sweep{Data: d, Splits: []model.Split{{Train: []int{0, 1, 2, 3}, Test: []int{4}}}}
	for class, known := range map[string]bool{"c": true, "d": false} {
		e := risk.Logistic{ClassWeight: multiclass.Weight{Of: map[string]float64{class: 2}}}
		if _, err := sweep.Predictions(t.Context(), e, func() {}); (err == nil) != known {
			t.Errorf("a weight for class %s: %v", class, err)
		}
	}
}
