package modeltest

import (
	"math"
	"math/rand/v2"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

const (
	fewRows  = 120
	manyRows = 1200 // enough for parallel loops to split
)

// generate returns overlapping classes of unequal size, a noisy curve, or one cloud.
func generate(task model.Task, classes, rows int) *data.Set {
	const columns = 4
	random := rand.New(rand.NewPCG(1, uint64(classes)))
	target, values := &data.Target{}, make([]float64, 0, rows*columns)
	for range rows {
		var x [columns]float64
		for j := range x {
			x[j] = math.Round(random.NormFloat64()*0x1p16) * 0x1p-16 // so that adding 1e9 is exact
		}
		if random.IntN(3) == 0 {
			x[columns-1] = 0
		}
		switch task {
		case model.Classification:
			class := random.IntN(2*classes+1) % classes
			x[class] += 2
			target.Labels = append(target.Labels, string(rune('a'+class)))
		case model.Regression:
			target.Values = append(target.Values, math.Sin(2*x[0])+x[1]+0.1*random.NormFloat64())
		default:
			target = nil
		}
		values = append(values, x[:]...)
	}
	return &data.Set{X: must(data.NewDense(rows, columns, values)), Target: target}
}

// must serves matrices whose shape is right by construction.
func must(x *data.Matrix, err error) *data.Matrix {
	if err != nil {
		panic(err)
	}
	return x
}

func split(d *data.Set) (train, test *data.Set) {
	held := func(i int) bool { return i%4 == 3 }
	return d.Subset(rowsWhere(d, func(i int) bool { return !held(i) })), d.Subset(rowsWhere(d, held)).WithTarget(nil)
}

func rowsWhere(d *data.Set, keep func(i int) bool) []int {
	var rows []int
	for i := range d.Len() {
		if keep(i) {
			rows = append(rows, i)
		}
	}
	return rows
}

func allRows(d *data.Set) []int { return data.Positions[int](0, d.Len()) }

// mapCells returns a dense copy of d with each number changed by f.
func mapCells(d *data.Set, f func(i, j int, x float64) float64) *data.Set {
	var values []float64
	for i := range d.Len() {
		for j := range d.X.Width() {
			values = append(values, f(i, j, d.X.Row(i).At(j)))
		}
	}
	return d.WithX(must(data.NewDense(d.Len(), d.X.Width(), values)), d.Columns)
}

// withCell returns d with x as the first number of its second row.
func withCell(d *data.Set, x float64) *data.Set {
	return mapCells(d, func(i, j int, old float64) float64 {
		if i == 1 && j == 0 {
			return x
		}
		return old
	})
}

func sparse(d *data.Set) *data.Set {
	starts, index, values := []int{0}, []int32{}, []float64{}
	for i := range d.Len() {
		row := d.X.Row(i)
		for k, x := range row.Values {
			if x != 0 {
				index, values = append(index, int32(row.Column(k))), append(values, x)
			}
		}
		starts = append(starts, len(values))
	}
	return d.WithX(must(data.NewSparse(d.X.Width(), starts, index, values)), d.Columns)
}

// reweighted returns d with each row's weight multiplied by factor(i).
func reweighted(d *data.Set, factor func(i int) float64) *data.Set {
	changed := *d
	changed.Weights = make([]float64, d.Len())
	for i := range changed.Weights {
		changed.Weights[i] = d.Weight(i) * factor(i)
	}
	return &changed
}

func scaled(values []float64, factor float64) []float64 {
	var out []float64
	for _, x := range values {
		out = append(out, x*factor)
	}
	return out
}
