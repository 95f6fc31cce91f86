package data_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
)

// bothForms returns the rows (0 2 0), (1 0 3), (0 0 0) and (5 2 0), dense and sparse.
func bothForms() []*data.Matrix {
	dense, _ := data.NewDense(4, 3, []float64{0, 2, 0, 1, 0, 3, 0, 0, 0, 5, 2, 0})
	sparse, _ := data.NewSparse(3, []int{0, 1, 3, 3, 5}, []int32{1, 0, 2, 0, 1}, []float64{2, 1, 3, 5, 2})
	return []*data.Matrix{dense, sparse}
}

func cellsOf(m *data.Matrix) (cells []float64) {
	for i := range m.Len() {
		cells = append(cells, m.Row(i).Dense(make([]float64, m.Width()))...)
	}
	return cells
}

func TestDenseAndSparseRowsMeanTheSame(t *testing.T) {
	for _, m := range bothForms() {
		mean, variance := m.Moments([]float64{1, 1, 0, 2})
		view := m.Subset([]int{3, 1, 2}).Subset([]int{1, 0})
		for name, c := range map[string][2][]float64{
			"a view of a view": {cellsOf(view), {1, 0, 3, 5, 2, 0}},
			"Compact":          {cellsOf(view.Compact()), {1, 0, 3, 5, 2, 0}},
			"Affine":           {cellsOf(view.Affine([]float64{0, 1}, []float64{2, 3})), {2, -3, 10, 3}},
			"Select":           {cellsOf(view.Select([]int{2, -1, 0})), {3, 0, 1, 0, 0, 5}},
			"Moments":          {slices.Concat(mean, variance), {2.75, 1.5, 0.75, 5.1875, 0.75, 1.6875}},
			"products":         {{m.Row(1).Dot(bothForms()[0].Row(3)), m.Row(1).SquaredDistance(bothForms()[1].Row(3))}, {5, 29}},
		} {
			if !slices.EqualFunc(c[0], c[1], func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
				t.Errorf("sparse %v: %s gives %v, want %v", m.IsSparse(), name, c[0], c[1])
			}
		}
	}
}

func TestMomentsAreExactForAConstantAndSkipMissingCells(t *testing.T) {
	d, _ := data.FromRows([][]float64{{0.1, 1e9}, {0.1, math.NaN()}, {0.1, 1e9 + 1}})
	if mean, variance := d.X.Moments(nil); !slices.Equal(slices.Concat(mean, variance), []float64{0.1, 1e9 + 0.5, 0, 0.25}) {
		t.Errorf("the means are %v and the variances %v", mean, variance)
	}
}

func TestAlignMatchesColumnsByNameOrByNumber(t *testing.T) {
	names := func(names ...string) (columns []data.Column) {
		for _, name := range names {
			columns = append(columns, data.Column{Name: name})
		}
		return columns
	}
	x := bothForms()[1].Subset([]int{1})
	for _, c := range []struct {
		schema data.Schema
		set    data.Set
		want   []float64
	}{
		{data.Schema{Width: 2, Columns: names("c", "a")}, data.Set{X: x, Columns: names("a", "b", "c")}, []float64{3, 1}},
		{data.Schema{Width: 4, Numbering: data.FromZero}, data.Set{X: x, Numbering: data.FromOne}, []float64{0, 1, 0, 3, 0}},
		{data.Schema{Width: 2, Numbering: data.FromOne}, data.Set{X: x, Numbering: data.FromZero}, []float64{0, 3, 0, 1}},
	} {
		aligned, err := c.schema.Align(&c.set)
		if err != nil || !slices.Equal(cellsOf(aligned.X), c.want) {
			t.Errorf("aligning to %+v gives %v, %v; want %v", c.schema, cellsOf(aligned.X), err, c.want)
		}
	}
}

func TestFaultsAreNamedWithTheirPlace(t *testing.T) {
	d, _ := data.FromRows([][]float64{{1, 2}, {3, math.Inf(1)}})
	d.Source, d.Lines, d.Columns = "a.csv", []int{2, 5}, []data.Column{{Name: "x"}, {Name: "y"}}
	second := func(_ any, err error) error { return err }
	for words, err := range map[string]error{
		"a.csv, line 5, column y: the value is +Inf": d.CheckFinite(),
		"line 2: the target is missing":              second(d.WithTarget(&data.Target{Values: []float64{math.NaN(), 1}}).ForTraining(true)),
		"1 targets for 2 rows":                       d.WithTarget(&data.Target{Labels: []string{"a"}}).Check(),
		"no numeric column z":                        second(data.Schema{Width: 1, Columns: []data.Column{{Name: "z"}}}.Align(d)),
		"fitted on 3":                                second(data.Schema{Width: 3}.Align(d)),
		"row 2 has 1 values":                         second(data.FromRows([][]float64{{1, 2}, {3}})),
		"sparse row 1: index 0 is repeated":          second(data.NewSparse(2, []int{0, 2}, []int32{0, 0}, []float64{1, 1})),
	} {
		if !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), words) {
			t.Errorf("the error is %v; want one that says %q", err, words)
		}
	}
}

func ExampleTarget_Classes() {
	fmt.Println((&data.Target{Labels: []string{"10", "9", "", "10"}}).Classes())
	fmt.Println((&data.Target{Labels: []string{"10", "9", "b"}}).Classes())
	// Output:
	// [9 10] [1 0 -1 1]
	// [10 9 b] [0 1 2]
}
