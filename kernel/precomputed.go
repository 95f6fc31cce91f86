package kernel

import (
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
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
	if err := d.Check(); err != nil {
		return nil, err
	}
	if d.IDs == nil && d.X.Width() != d.Len() {
		return nil, data.Invalid("a precomputed kernel needs one column per training row, but there are %d rows and %d columns", d.Len(), d.X.Width())
	}
	for i := range d.Len() {
		if id := d.ID(i); id < 0 || id >= d.X.Width() {
			return nil, data.Invalid("%s: the precomputed kernel has no column %d for this row", d.Place(i), id+1)
		}
	}
	if !d.X.IsSparse() && provesSymmetric(d) {
		return k, nil
	}
	return k, checkSymmetric(d)
}

// symmetrySlack passes values that were written with six digits.
const symmetrySlack = 1e-5

// provesSymmetric compares K·v with Kᵀ·v for an irregular v, which takes one pass along the rows (Freivalds, 1977).
func provesSymmetric(d *data.Set) bool {
	v, product := make([]float64, d.X.Width()), make([]float64, d.Len())
	for i := range d.Len() {
		v[d.ID(i)] = 2 + math.Sin(float64(i))
	}
	transposed := linalg.Sum(d.Len(), 4*par.Grain(len(v)), len(v), func(i int, sum []float64) {
		product[i] = d.X.RowDot(i, v)
		d.X.AddRow(i, sum, v[d.ID(i)])
	})
	for i, x := range product {
		if id := d.ID(i); !(math.Abs(x-transposed[id]) <= symmetrySlack/10*math.Abs(d.X.Row(i).Values[id])) {
			return false
		}
	}
	return true
}

// checkSymmetric goes by squares of entries, which stay in the cache with their mirror images.
func checkSymmetric(d *data.Set) error {
	const side = 64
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
					if a, b := entry(i, j), entry(j, i); a != b && math.Abs(a-b) > symmetrySlack*(math.Abs(a)+math.Abs(entry(i, i))+math.Abs(entry(j, j))) {
						return data.Invalid("%s: the precomputed kernel is not symmetric: column %d holds %v, but its mirror image is %v", d.Place(i), ids[j]+1, a, b)
					}
				}
			}
		}
		return nil
	})
}
