package kerneltest

import (
	"math/rand/v2"

	"github.com/kernfit/kernfit/data"
)

// A sample is a kind of rows. The engine encodes each of these in its own way.
type sample struct {
	name   string
	sparse bool
	cell   func(*rand.Rand) float64
}

var samples = []sample{
	{"real numbers", false, (*rand.Rand).NormFloat64},
	{"small whole numbers", false, func(r *rand.Rand) float64 { return float64(r.IntN(3)) }},
	{"sparse rows", true, func(r *rand.Rand) float64 { return max(0, r.NormFloat64()-1) }},
}

func (s sample) generate() *data.Set {
	const rows, columns = 75, 5 // more than one panel of the engine, and not a whole number of them
	random := rand.New(rand.NewPCG(1, 2))
	values := make([]float64, rows*columns)
	for k := range values {
		values[k] = s.cell(random)
	}
	copy(values, values[columns:2*columns])      // a distance of 0 is where formulas break
	x, _ := data.NewDense(rows, columns, values) // the shapes fit, here and below
	if s.sparse {
		starts, all := []int{0}, data.Vector{}
		for i := range rows {
			row := nonZeros(x.Row(i))
			all.Index, all.Values = append(all.Index, row.Index...), append(all.Values, row.Values...)
			starts = append(starts, len(all.Values))
		}
		x, _ = data.NewSparse(columns, starts, all.Index, all.Values)
	}
	return &data.Set{X: x}
}

func nonZeros(v data.Vector) data.Vector {
	sparse := data.Vector{Index: []int32{}}
	for k, x := range v.Values {
		if x != 0 {
			sparse.Index, sparse.Values = append(sparse.Index, int32(v.Column(k))), append(sparse.Values, x)
		}
	}
	return sparse
}
