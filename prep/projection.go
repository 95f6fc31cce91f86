package prep

import (
	"context"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
)

// Projection is the transform of [Whiten] and [ICA]. After Scale, it replaces
// the Mixed columns by their products with each row of Axes, and appends the Passed ones.
type Projection struct {
	Scale  *Affine      `json:"scale"`
	Mixed  []int        `json:"mixed"`
	Axes   *data.Matrix `json:"axes"`
	Passed []int        `json:"passed,omitempty"`
	// Prefix starts the name of each component.
	Prefix string `json:"prefix"`
}

// picking returns a function that sets z to some columns of the images of rows of x, one row after another.
func (a *Affine) picking(columns []int) func(z []float64, x *data.Matrix, from, to int) {
	if len(columns) == len(a.Factor) {
		m := data.NewAffineMap(a.Origin, a.Factor)
		return func(z []float64, x *data.Matrix, from, to int) { m.Map(z, x.Dense(from, to, z)) }
	}
	return func(z []float64, x *data.Matrix, from, to int) {
		for i := from; i < to; i++ {
			row := x.Row(i)
			for k, j := range columns {
				z[(i-from)*len(columns)+k] = (row.At(j) - a.Origin[j]) * a.Factor[j]
			}
		}
	}
}

func (p *Projection) components(ctx context.Context, x *data.Matrix) (*data.Matrix, error) {
	if err := checkMemory(ctx, 8*float64(x.Len())*float64(p.Axes.Len())); err != nil {
		return nil, err
	}
	axes, standardized := linalg.NewTall(p.Axes.Len(), p.Axes.Width(), func(k int) []float64 { return p.Axes.Row(k).Values }), p.Scale.picking(p.Mixed)
	values, err := axes.Images(x.Len(), func(z []float64, from, to int) error {
		standardized(z, x, from, to)
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return data.NewDense(x.Len(), p.Axes.Len(), values)
}

// Apply implements [Transform].
func (p *Projection) Apply(ctx context.Context, d *data.Set) (*data.Set, error) {
	if err := checkWidth(d, len(p.Scale.Factor)); err != nil {
		return nil, err
	}
	d = resized(d, len(p.Scale.Factor))
	x, err := p.components(ctx, d.X)
	if err != nil {
		return nil, err
	}
	columns := make([]data.Column, x.Width())
	for k := range columns {
		columns[k].Name = p.Prefix + strconv.Itoa(k+1)
	}
	if len(p.Passed) > 0 {
		passed := selectColumns(d.WithX(d.X.Affine(p.Scale.Origin, p.Scale.Factor), d.Columns), p.Passed)
		columns = slices.Concat(columns, passed.Columns)
		x, err = join(passed.X.IsSparse(), x, passed.X)
	}
	return withFeatures(d, x, columns), err
}

// Check implements [model.Checker].
func (p *Projection) Check() error {
	if p.Scale == nil || p.Axes == nil || p.Axes.IsSparse() || p.Axes.Stored() == 0 || p.Axes.Width() != len(p.Mixed) ||
		!ascendingBelow(p.Mixed, len(p.Scale.Factor)) || !ascendingBelow(p.Passed, len(p.Scale.Factor)) {
		return data.Invalid("the axes of a projection do not match its columns")
	}
	return nil
}
