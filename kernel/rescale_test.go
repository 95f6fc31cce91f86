package kernel_test

import (
	"math"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

func TestRescaleMeasuresEachKindOfColumnByItsOwnRule(t *testing.T) {
	// The columns: a measurement, a rare count with an offset, and a constant.
	d, _ := data.FromRows([][]float64{{1, 7, 4}, {1, 7, 4}, {5, 7, 4}, {5, 10, 4}})
	resolve := func(d *data.Set) kernel.Rescale {
		k, err := kernel.Rescale{Kernel: kernel.RBF{}}.Resolve(d)
		rescale, ok := k.(kernel.Rescale)
		if !ok {
			t.Fatalf("resolving gives %T, %v", k, err)
		}
		return rescale
	}
	k := resolve(d.WithTarget(&data.Target{Values: make([]float64, 4)}))
	got, want := slices.Concat(k.Origin, k.Factor), []float64{3, 7, 4, 0.5, 1.0 / 3, 0}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
		t.Errorf("the origins and factors are %v, want %v", got, want)
	}
	moved := data.Row{Vector: data.Vector{Values: []float64{1, 7, 4.001}}}
	if with, without := k.Eval(d.Row(0), moved), resolve(d).Eval(d.Row(0), moved); with != 1 || without != 0 {
		t.Errorf("a constant that moves gives %v with a target and %v without, want 1 and 0", with, without)
	}
}
