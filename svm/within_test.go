package svm_test

import (
	"math"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/svm"
)

func TestFitWithinHoldsInTheTargetsOwnUnits(t *testing.T) {
	const violation = 1e-3
	var rows [][]float64
	var y []float64
	for i := range 40 {
		rows, y = append(rows, []float64{float64(i)}), append(y, 1e4*math.Sin(float64(i)))
	}
	d, err := data.FromRows(rows)
	if err != nil {
		t.Fatal(err)
	}
	d.Target = &data.Target{Values: y}
	// With no tube and a C that no coefficient reaches, each row's violation is its error.
	m, err := svm.FitWithin(t.Context(), svm.SVR{C: 1e6, Epsilon: new(0.0), Kernel: kernel.RBF{Gamma: 0.5}}, d, violation)
	if err != nil {
		t.Fatal(err)
	}
	values, err := m.Expansion.Evaluate(t.Context(), d)
	if err != nil {
		t.Fatal(err)
	}
	for i, value := range values {
		if math.Abs(value-y[i]) > violation {
			t.Errorf("row %d is off by %v", i+1, value-y[i])
		}
	}
}
