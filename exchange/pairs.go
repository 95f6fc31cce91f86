package exchange

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
)

// A source says where an output comes from: factor times an output of another expansion.
type source struct {
	output int
	factor float64
}

// combine returns the expansion that has the given outputs.
func combine(e *model.Expansion, sources ...source) (*model.Expansion, error) {
	out := &model.Expansion{Kernel: e.Kernel, Rows: e.Rows, Tolerance: e.Tolerance}
	starts, index, values := []int{0}, []int32{}, []float64{}
	for _, s := range sources {
		row := e.Coefficients.Row(s.output)
		for k := range row.Values {
			index = append(index, int32(row.Column(k)))
		}
		values = append(values, floats.ScaleTo(make([]float64, len(row.Values)), s.factor, row.Values)...)
		starts, out.Bias = append(starts, len(values)), append(out.Bias, s.factor*e.Bias[s.output])
	}
	var err error
	out.Coefficients, err = data.NewSparse(e.Rows.Len(), starts, index, values)
	return out, err
}

// pairSources says where the score of each pair of classes comes from, when class c was class from[c].
func pairSources(from []int) (sources []source) {
	pairs := multiclass.Pairs(len(from))
	before := make(map[[2]int]source, 2*len(pairs))
	for n, pair := range pairs {
		before[pair], before[[2]int{pair[1], pair[0]}] = source{n, 1}, source{n, -1}
	}
	for _, pair := range pairs {
		sources = append(sources, before[[2]int{from[pair[0]], from[pair[1]]}])
	}
	return sources
}

// swapSides turns the one-vs-one machines of kernfit into those of LIBSVM, or
// the reverse: their scores are positive for opposite classes of a pair. Class
// c of the result is class from[c] of e. Sigmoids may be nil.
func swapSides(e *model.Expansion, sigmoids []calibrate.Sigmoid, from []int) (_ *model.Expansion, swapped []calibrate.Sigmoid, err error) {
	sources := pairSources(from)
	for k, s := range sources {
		if sigmoids != nil { // both tools give the first class's probability, from the score that is positive for it
			swapped = append(swapped, calibrate.Sigmoid{Slope: sigmoids[s.output].Slope, Offset: s.factor * sigmoids[s.output].Offset})
		}
		sources[k].factor = -s.factor
	}
	e, err = combine(e, sources...)
	return e, swapped, err
}

// positions returns the position in all of each of some.
func positions[T comparable](some, all []T) []int {
	found := make([]int, len(some))
	for k, x := range some {
		found[k] = slices.Index(all, x)
	}
	return found
}
