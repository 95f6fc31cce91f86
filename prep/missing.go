package prep

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// means returns the mean of each column's present cells, or 0 where there are none.
func (d source) means(ctx context.Context) ([]float64, error) {
	if d.shards != nil {
		columns, err := d.shards.Columns(ctx)
		return columns.Mean, err
	}
	if !d.X.IsSparse() && d.Weights == nil {
		if mean := plainMeans(d.X); simd.Finite(mean) {
			return mean, nil
		}
	}
	if _, err := fillMissing(d.Set, make([]float64, d.X.Width())); err != nil {
		return nil, err // an infinity, with its place
	}
	mean, _ := d.X.Moments(d.Weights)
	return mean, nil
}

// plainMeans is the one pass that clean dense data costs a fit. It sums
// distances from the first row, so a constant column has exactly its value as mean.
func plainMeans(x *data.Matrix) []float64 {
	const parts = 8
	first, grain := x.Row(0).Values, max(par.Grain(x.Width()), (x.Len()+parts-1)/parts)
	var sums [parts][]float64
	par.Ranges(x.Len(), grain, func(from, to int) {
		sum := make([]float64, len(first))
		sums[from/grain] = sum
		if flat := x.Flat(); len(flat) > 0 && len(first) <= 2 { // a row's own cost would be most of the time
			sumNarrow(sum, flat[from*len(first):to*len(first)], first)
			return
		}
		for i := from; i < to; i++ {
			for j, value := range x.Row(i).Values[:len(first)] {
				sum[j] += value - first[j]
			}
		}
	})
	mean := make([]float64, len(first))
	for _, sum := range sums {
		for j, s := range sum {
			mean[j] += s
		}
	}
	for j := range mean {
		mean[j] = first[j] + mean[j]/float64(x.Len())
	}
	return mean
}

// sumNarrow adds to sum the distances of rows of one or two columns from first. Its four totals do not wait for each other.
func sumNarrow(sum, values, first []float64) {
	var a, b, c, d float64
	last := len(first) - 1
	even, odd := first[0], first[last]
	for ; len(values) >= 4; values = values[4:] {
		a, b, c, d = a+(values[0]-even), b+(values[1]-odd), c+(values[2]-even), d+(values[3]-odd)
	}
	sum[0] += a + c
	sum[last] += b + d
	for k, value := range values {
		sum[k&last] += value - first[k&last]
	}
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
