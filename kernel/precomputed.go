package kernel

import (
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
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
	return k, checkSymmetric(d)
}

// checkSymmetric goes by squares of entries, which stay in the cache with their mirror images.
func checkSymmetric(d *data.Set) error {
	const slack, side = 1e-5, 64 // the slack passes values that were written with six digits
	rows, ids := make([]data.Vector, d.Len()), make([]int, d.Len())
	for i := range rows {
		rows[i], ids[i] = d.X.Row(i), d.ID(i)
	}
	entry := func(i, j int) float64 {
		if rows[i].Index == nil {
			return rows[i].Values[ids[j]]
		}
		return rows[i].At(ids[j])
	}
	return par.TryRanges(len(rows), side, func(from, to int) error {
		for left := 0; left < to; left += side {
			for i := from; i < to; i++ {
				for j := left; j < min(i, left+side); j++ {
					if a, b := entry(i, j), entry(j, i); a != b && math.Abs(a-b) > slack*(math.Abs(a)+math.Abs(entry(i, i))+math.Abs(entry(j, j))) {
						return data.Invalid("%s: the precomputed kernel is not symmetric: column %d holds %v, but its mirror image is %v", d.Place(i), ids[j]+1, a, b)
					}
				}
			}
		}
		return nil
	})
}
