// Package outputs reorders and scales the outputs of an expansion, as other tools' conventions need.
package outputs

import (
	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
)

// A Source says where an output comes from: Factor times an Output of another expansion.
type Source struct {
	Output int
	Factor float64
}

// Combine returns the expansion that has the given outputs.
func Combine(e *model.Expansion, sources ...Source) (*model.Expansion, error) {
	out := &model.Expansion{Kernel: e.Kernel, Rows: e.Rows, Tolerance: e.Tolerance}
	starts, index, values := []int{0}, []int32{}, []float64{}
	for _, s := range sources {
		row := e.Coefficients.Row(s.Output)
		for k := range row.Values {
			index = append(index, int32(row.Column(k)))
		}
		values = append(values, floats.ScaleTo(make([]float64, len(row.Values)), s.Factor, row.Values)...)
		starts, out.Bias = append(starts, len(values)), append(out.Bias, s.Factor*e.Bias[s.Output])
	}
	var err error
	out.Coefficients, err = data.NewSparse(e.Rows.Len(), starts, index, values)
	return out, err
}

// OfPairs says where the score of each pair of classes comes from, when class c was class from[c].
func OfPairs(from []int) (sources []Source) {
	pairs := multiclass.Pairs(len(from))
	before := make(map[[2]int]Source, 2*len(pairs))
	for n, pair := range pairs {
		before[pair], before[[2]int{pair[1], pair[0]}] = Source{n, 1}, Source{n, -1}
	}
	for _, pair := range pairs {
		sources = append(sources, before[[2]int{from[pair[0]], from[pair[1]]}])
	}
	return sources
}

// SwapSides turns the one-vs-one machines of kernfit into those of LIBSVM, or
// the reverse: their scores are positive for opposite classes of a pair. Class
// c of the result is class from[c] of e. Sigmoids may be nil.
func SwapSides(e *model.Expansion, sigmoids []calibrate.Sigmoid, from []int) (_ *model.Expansion, swapped []calibrate.Sigmoid, err error) {
	sources := OfPairs(from)
	for k, s := range sources {
		if sigmoids != nil { // both tools give the first class's probability, from the score that is positive for it
			swapped = append(swapped, calibrate.Sigmoid{Slope: sigmoids[s.Output].Slope, Offset: s.Factor * sigmoids[s.Output].Offset})
		}
		sources[k].Factor = -s.Factor
	}
	e, err = Combine(e, sources...)
	return e, swapped, err
}
