package kernel

import (
	"math"

	"github.com/kernfit/kernfit/data"
)

// Precomputed reads the kernel from the data: column j of a row holds its
// kernel value with the training row whose ID is j. The training data is thus
// the square kernel matrix, and subsets of its rows, such as folds, work as they are.
type Precomputed struct{}

// Eval returns the value that x holds for the training row y.
func (Precomputed) Eval(x, y data.Row) float64 { return x.At(y.ID) }

// Resolve implements [Resolver]. It checks that the matrix is square and symmetric.
func (k Precomputed) Resolve(d *data.Set) (Kernel, error) {
	if d.IDs == nil && d.X.Width() != d.Len() {
		return nil, data.Invalid("a precomputed kernel needs one column per training row, but there are %d rows and %d columns", d.Len(), d.X.Width())
	}
	for i := range d.Len() {
		if id := d.ID(i); id < 0 || id >= d.X.Width() {
			return nil, data.Invalid("%s: the precomputed kernel has no column %d for this row", d.Place(i), id+1)
		}
	}
	const slack = 1e-5 // passes values that were written with six digits
	for i := range d.Len() {
		x := d.Row(i)
		for j := range i {
			y := d.Row(j)
			if a, b := k.Eval(x, y), k.Eval(y, x); a != b &&
				math.Abs(a-b) > slack*(math.Abs(a)+math.Abs(k.Eval(x, x))+math.Abs(k.Eval(y, y))) {
				return nil, data.Invalid("%s: the precomputed kernel is not symmetric: column %d holds %v, but its mirror image is %v", d.Place(i), y.ID+1, a, b)
			}
		}
	}
	return k, nil
}
