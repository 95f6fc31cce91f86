package shard

import (
	"context"

	"github.com/kernfit/kernfit/data"
)

// Typical returns a [Set.Sample] that is shifted and stretched to have the means and variances of
// all the rows, in its inputs and its numeric target. Defaults that are taken from it, such as a
// kernel's width, are then those of a fit in memory. Its rows are not real, so nothing may be fitted to them.
func (s *Set) Typical(ctx context.Context, numericTarget bool) (*data.Set, error) {
	d, err := s.Sample(ctx, 0)
	if err != nil || d.Len() == s.Len() {
		return d, err
	}
	if err := d.CheckFinite(); err != nil {
		return nil, err
	}
	all, err := s.describe(ctx)
	if err != nil {
		return nil, err
	}
	d = d.WithX(matched(d.X, d.Weights, all.Inputs), d.Columns)
	if y := targets(d); numericTarget && y != nil {
		target := *d.Target
		target.Values = matched(y, d.Weights, all.Target).Flat()
		d = d.WithTarget(&target)
	}
	return d, nil
}

// matched leaves two kinds of column as they are, since defaults do not go by their variance:
// those that are mostly zero, and those where wild cells make the sample's spread far from that of all rows.
func matched(x *data.Matrix, weights []float64, all Columns) *data.Matrix {
	const wild = 10
	filled := make([]int, x.Width())
	for i := range x.Len() {
		row := x.Row(i)
		for k, value := range row.Values {
			if value != 0 {
				filled[row.Column(k)]++
			}
		}
	}
	origin, factor := x.Spreads(weights)
	for j, spread := range factor {
		factor[j] = all.Spread[j] / spread
		if origin[j] -= all.Mean[j] / factor[j]; 2*filled[j] < x.Len() || !(factor[j] < wild && factor[j] > 1.0/wild) {
			origin[j], factor[j] = 0, 1
		}
	}
	return x.Affine(origin, factor)
}
