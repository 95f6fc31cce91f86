package prep

import (
	"cmp"
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
)

// means returns the mean of each column's present cells, or 0 where there are none.
func (d source) means(ctx context.Context) ([]float64, error) {
	if d.shards != nil {
		columns, err := d.shards.Columns(ctx)
		return columns.Mean, err
	}
	mean, _ := d.X.Spreads(d.Weights)
	if simd.Finite(mean) {
		return mean, nil
	}
	_, err := fillMissing(d.Set, make([]float64, len(mean))) // names an infinity by its place
	return nil, cmp.Or(err, data.Invalid("a column's values are too large to add up; multiply them by a constant"))
}

// fillMissing returns d with fill[j] in the missing cells of column j, and
// refuses infinities. With no fill it checks nothing.
func fillMissing(d *data.Set, fill []float64) (*data.Set, error) {
	if len(fill) == 0 || d.CheckFinite() == nil {
		return d, nil
	}
	x, err := mapCells(d.X, func(j int, value float64) float64 {
		if math.IsNaN(value) && j < len(fill) {
			return fill[j]
		}
		return value
	})
	if err != nil {
		return nil, err
	}
	d = d.WithX(x, d.Columns)
	return d, d.CheckFinite()
}
