package kernel_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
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
	poly, _ := kernel.Resolve(kernel.Poly{Degree: 2}, d)
	if apart, alike, wild := poly.Eval(d.Row(0), d.Row(2)), poly.Eval(d.Row(0), d.Row(1)), poly.Eval(d.Row(100), d.Row(100)); apart > 1e-9 || math.Abs(alike-4) > 1e-9 || wild > 300 {
		t.Errorf("poly gives %v for 8 and 12, %v for 8 and 8, and %v for a wild row", apart, alike, wild)
	}
}

func TestDefaultsDoNotDependOnUnitsAtTheEndsOfFloat64(t *testing.T) {
	rows := make([][]float64, 60)
	for i := range rows {
		rows[i] = []float64{math.Sin(float64(i)), float64(i % 7 / 5), math.Cos(float64(i * i))}
	}
	rows[3][2] = 999999
	plain, _ := data.FromRows(rows)
	plain.Target = &data.Target{Values: make([]float64, len(rows))}
	for _, text := range []string{"rbf", "laplace", "matern", "rq", "sinc", "box", "poly", "tanh", "ard", "periodic", "infpoly", "fisher", "integral", "linear + rbf"} {
		values := func(units ...float64) (all []float64) {
			d := plain.WithX(plain.X.Affine(nil, units), nil)
			k, err := kernel.Resolve(parse(t, text), d)
			if err != nil {
				t.Fatalf("%s in units %v: %v", text, units, err)
			}
			for i := range 8 {
				all = append(all, k.Eval(d.Row(i+5), d.Row(i+6)))
			}
			return all
		}
		for _, got := range [][]float64{values(1e-200, 1e200, 1e-200), values(1e200, 1e-200, 1e200)} {
			if want := values(1, 1, 1); !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-4*(1+math.Abs(b)) }) {
				t.Errorf("%s gives %v, and in plain units %v", text, got, want)
			}
		}
	}
}

func TestPreparedColumnsThatCannotBeSquaredHaveNoDefaultWidth(t *testing.T) {
	for _, unit := range []float64{1e-200, 1e200} {
		d, _ := data.FromRows([][]float64{{unit}, {2 * unit}})
		d.Prepared = true
		for _, text := range []string{"rbf", "matern", "poly", "infpoly"} {
			if k, err := kernel.Resolve(parse(t, text), d); !errors.Is(err, data.ErrInvalid) {
				t.Errorf("%s in units of %v is %v, %v", text, unit, k, err)
			}
		}
	}
}

func TestEveryKernelRefusesMalformedRows(t *testing.T) {
	good, _ := data.FromRows([][]float64{{1, 2}, {3, 5}})
	for _, name := range spec.Names() {
		k, err := spec.ParseKernel(name.Name)
		if err != nil {
			continue
		}
		for _, d := range []*data.Set{nil, {}, {X: good.X, Weights: []float64{1}}, {X: good.X, Columns: []data.Column{{}}}} {
			_, err := kernel.Resolve(kernel.Even(k, d), d)
			if r, ok := k.(kernel.Resolver); ok && err != nil {
				_, err = r.Resolve(d)
			}
			if _, _, started := kernel.Start(k, d, 1); !errors.Is(err, data.ErrInvalid) || !errors.Is(started, data.ErrInvalid) {
				t.Errorf("%s on %+v gives %v and %v", name.Name, d, err, started)
			}
		}
		for _, d := range []*data.Set{good, good.Slice(0, 0), {X: data.Zeros(2, 0)}} {
			if _, _, err := kernel.Start(k, d, 1); err != nil && !errors.Is(err, data.ErrInvalid) {
				t.Errorf("%s on %+v gives %v", name.Name, d, err)
			}
		}
	}
}

func TestAMissingFunctionOrParameterIsAnError(t *testing.T) {
	d, _ := data.FromRows([][]float64{{1, 2}, {3, 5}})
	second := func(_ kernel.Kernel, err error) error { return err }
	_, _, negative := kernel.Start(nil, d, -1)
	for k, err := range []error{
		second(kernel.Resolve(kernel.Func(nil), d)), second(kernel.Resolve(kernel.Explicit{Map: kernel.MapFunc(nil)}, d)),
		second(kernel.ResolveLength(nil, "none", d)), second(kernel.ResolveLength(kernel.Laplace{}, "laplace", nil)), negative,
	} {
		if !errors.Is(err, data.ErrInvalid) {
			t.Errorf("case %d gives %v", k+1, err)
		}
	}
}
