package gram

import (
	"slices"
	"sync"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/kernel"
)

// linearMatrix has no float32 form: its products go through the weight vector, and cost no less in float32.
func linearMatrix(d *data.Set, originals func() []int32) *Matrix {
	e := encodeDouble([]kernel.Kernel{kernel.Linear{}}, &data.Set{X: sampleRows(d.X, 256)})
	o := &Operator[float64]{rows: e.store, noise: e.noise(kernel.Linear{}), linear: &data.Set{X: d.X}}
	return &Matrix{rows: d.Len(), double: func() *Operator[float64] { return o }, linear: d.X, originals: originals}
}

func subset(d *data.Set, rows []int32) *data.Set {
	positions := make([]int, len(rows))
	for k, i := range rows {
		positions[k] = int(i)
	}
	return d.Subset(positions)
}

// zeroWeights holds vectors that are all zero. Borrowing one and zeroing only
// what was used keeps a product's time free of the width.
var zeroWeights sync.Pool

func borrowWeights(width int) *[]float64 {
	if w, ok := zeroWeights.Get().(*[]float64); ok && len(*w) >= width {
		return w
	}
	return new(make([]float64, width))
}

// addLinearProduct goes through w = Σ weights·x, so it takes time linear in the non-zeros.
func addLinearProduct(out []float64, x *data.Matrix, rows, columns []int32, weights []float64) {
	pooled := borrowWeights(x.Width())
	defer zeroWeights.Put(pooled)
	w := *pooled
	for k, j := range columns {
		x.AddRow(int(j), w, weights[k])
	}
	par.Ranges(len(rows), par.Grain(len(x.Row(0).Values))/4+1, func(from, to int) {
		for k := from; k < to; k++ {
			out[k] += x.RowDot(int(rows[k]), w)
		}
	})
	if !x.IsSparse() || len(columns) > x.Width()/16 {
		clear(w[:x.Width()])
		return
	}
	for _, j := range columns {
		for _, column := range x.Row(int(j)).Index {
			w[column] = 0
		}
	}
}

// Combine returns coefficients·x: for each row of coefficients, the sum of the
// rows of x that it weights. The result is sparse if x is.
func Combine(coefficients, x *data.Matrix) (*data.Matrix, error) {
	if x.IsHollow() {
		used := x.UsedColumns()
		narrow, err := Combine(coefficients, x.Select(used))
		if err != nil {
			return nil, err
		}
		return narrow.Move(x.Width(), func(j int) int { return used[j] }), nil
	}
	pooled := borrowWeights(x.Width())
	defer zeroWeights.Put(pooled)
	w := (*pooled)[:x.Width()]
	var values []float64
	starts, index := []int{0}, []int32{}
	for output := range coefficients.Len() {
		var used []int32 // with repeats
		c := coefficients.Row(output)
		for k, weight := range c.Values {
			row := x.Row(c.Column(k))
			for _, j := range row.Index {
				if w[j] == 0 {
					used = append(used, j)
				}
			}
			row.AddTo(w, weight)
		}
		if !x.IsSparse() {
			values = append(values, w...)
			clear(w)
		}
		slices.Sort(used)
		for _, j := range used {
			if w[j] != 0 {
				index, values, w[j] = append(index, j), append(values, w[j]), 0
			}
		}
		starts = append(starts, len(values))
	}
	if x.IsSparse() {
		return data.NewSparse(x.Width(), starts, index, values)
	}
	return data.NewDense(coefficients.Len(), x.Width(), values)
}
