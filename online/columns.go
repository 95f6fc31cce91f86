package online

import (
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
)

// columns is the basis of the linear kernel, whose terms add up to one weight for each column. It needs no budget.
type columns struct {
	scaling *data.AffineMap // nil in the columns' own units
	// row is the direction of a step at the latest row. Any scaling puts it in buffer.
	row, buffer data.Vector
	far         bool // whether [tame] changed it
}

func newColumns(k kernel.Rescale) *columns {
	if k.Factor == nil {
		return &columns{}
	}
	return &columns{scaling: data.NewAffineMap(k.Origin, k.Factor)}
}

func (b *columns) evaluate(out []float64, weights [][]float64, d *data.Set, i int) (float64, error) {
	if b.row = d.X.Row(i); b.scaling != nil {
		b.buffer.Index, b.buffer.Values = b.buffer.Index[:0], b.buffer.Values[:0]
		b.row = b.scaling.Append(&b.buffer, b.row)
	}
	row := b.row
	if width := row.Reach(); 8*int64(width)*int64(len(out)) > job.DefaultMemory/2 {
		return 0, data.Invalid("%s: %d outputs with %d columns each are too many weights to hold", d.Place(i), len(out), width)
	}
	if known, _ := row.Split(len(weights[0])); len(out) == 2 { // two classes take opposite steps
		out[1] = known.DotDense(weights[1])
		out[0] = -out[1]
	} else {
		for c, w := range weights {
			out[c] = known.DotDense(w)
		}
	}
	if b.scaling != nil {
		var self float64
		self, b.far = tame(row.Values)
		return self, nil
	}
	return simd.Dot(row.Values, row.Values), nil
}

// tame turns a rescaled row into the direction of its step, and returns their product. A cell far beyond the
// first rows, as a clock's soon is, would swamp all others, so a step moves its part of f only as a usual cell's does.
func tame(z []float64) (self float64, anyFar bool) {
	const far = 5 // spreads
	for j, value := range z {
		if math.Abs(value) > far {
			z[j], anyFar = 1/value, true
		}
		self += value * z[j]
	}
	return self, anyFar
}

func (*columns) admit(*data.Set, int) place { return place{} }

func (b *columns) add(weights [][]float64, steps []float64, _ place) float64 {
	row := b.row
	for c, step := range steps {
		if more := row.Reach() - len(weights[c]); more > 0 {
			weights[c] = append(weights[c], make([]float64, more)...)
		}
		if step != 0 {
			row.AddTo(weights[c], step)
		}
	}
	return 0
}
