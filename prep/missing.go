package prep

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

// means returns the mean of each column's present cells, or 0 where there are none.
func (d source) means(ctx context.Context) ([]float64, error) {
	if d.shards != nil {
		columns, err := d.shards.Columns(ctx)
		return columns.Mean, err
	}
	if d.Weights == nil && !d.X.IsSparse() && d.Len() > 0 && d.X.Width() >= wideRow {
		if mean := wideMeans(d.X); simd.Finite(mean) {
			return mean, nil
		}
	}
	mean, _ := d.X.Spreads(d.Weights)
	if simd.Finite(mean) {
		return mean, nil
	}
	_, err := fillMissing(d.Set, make([]float64, len(mean)), nil) // names an infinity by its place
	return nil, cmp.Or(err, data.Invalid("a column's values are too large to add up; multiply them by a constant"))
}

// From wideRow columns on, the sums behind a spread no longer stay in the first-level cache, and take three times as long as a mean's.
const wideRow = 256

// wideMeans takes a mean within the rounding of its sum for the first row's value, so that a constant column keeps its own.
func wideMeans(x *data.Matrix) []float64 {
	n := float64(x.Len())
	mean := linalg.Sum(x.Len(), max(64, x.Len()/8), x.Width(), func(i int, sum []float64) { x.AddRow(i, sum, 1/n) })
	for j, first := range x.Row(0).Values {
		if data.OnlyRounding(math.Abs(mean[j]-first)/n, first) {
			mean[j] = first
		}
	}
	return mean
}

// unmark returns d with NaN in the cells that hold one of some sentinels.
func unmark(d *data.Set, sentinels []float64) (*data.Set, error) {
	if sentinels == nil {
		return d, nil
	}
	x, err := mapCells(d.X, func(_ int, value float64) float64 {
		if slices.Contains(sentinels, value) {
			return math.NaN()
		}
		return value
	})
	return d.WithX(x, d.Columns), err
}

// fillMissing returns d with fill[j] in the missing cells of column j that the ties, which may be nil,
// leave. It refuses infinities. With no fill it checks nothing.
func fillMissing(d *data.Set, fill []float64, ties *Ties) (*data.Set, error) {
	if len(fill) == 0 || d.CheckFinite() == nil {
		return d, nil
	}
	x, err := mapCells(ties.fill(d.X), func(j int, value float64) float64 {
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

// flagMissing appends to d a 0/1 column for each of some columns of holed, which has the same rows before they were filled.
func flagMissing(d *data.Set, holed *data.Matrix, flagged []int) (*data.Set, error) {
	columns := slices.Clip(columnsOf(d))
	for _, j := range flagged {
		columns = append(columns, flagOf(columns[j].Name))
	}
	flags, err := mapCells(holed.Select(flagged), func(_ int, value float64) float64 { return flag(math.IsNaN(value)) })
	if err != nil {
		return nil, err
	}
	x, err := join(d.X.IsSparse(), d.X, flags)
	return withFeatures(d, x, columns), err
}

func flagOf(name string) data.Column {
	return data.Column{Name: name + " is missing", Kind: data.Indicator}
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
