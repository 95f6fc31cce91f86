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

func TestALinearTermIsRescaledWithItsNeighbour(t *testing.T) {
	value := func(unit float64, k kernel.Kernel) float64 {
		d, _ := data.FromRows([][]float64{{unit, 2}, {3 * unit, 7}, {8 * unit, 4}})
		k, err := kernel.Resolve(k, d)
		if err != nil {
			t.Fatal(err)
		}
		return k.Eval(d.Row(0), d.Row(2))
	}
	free := kernel.Sum{Terms: []kernel.Kernel{kernel.Linear{}, kernel.RBF{}}}
	if a, b := value(1, free), value(1000, free); math.Abs(a-b) > 1e-12 {
		t.Errorf("linear + rbf is %v in one unit and %v in another", a, b)
	}
	if got := value(1, kernel.Sum{Terms: []kernel.Kernel{kernel.Linear{}, kernel.RBF{Gamma: 100}}}); got != 16 {
		t.Errorf("beside a written width, x·y is %v, want 16", got)
	}
}

func TestAFewWildCellsDoNotFlattenTheirColumn(t *testing.T) {
	rows := make([][]float64, 102)
	for i := range rows {
		rows[i] = []float64{float64(10 + 2*(i%4/2*2-1))}
	}
	rows[100][0], rows[101][0] = 999999, 999999
	d, _ := data.FromRows(rows)
	resolved, _ := kernel.Resolve(kernel.RBF{}, d)
	k, _ := resolved.(kernel.Rescale)
	if math.Abs(k.Origin[0]-10) > 1e-9 || math.Abs(k.Factor[0]-0.5) > 1e-9 {
		t.Errorf("cells of 8 and 12 are measured from %v, times %v", k.Origin, k.Factor)
	}
	if apart := k.Eval(d.Row(0), d.Row(2)); apart > 0.5 {
		t.Errorf("8 and 12 have a kernel value of %v", apart)
	}
}
