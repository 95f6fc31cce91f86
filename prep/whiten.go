package prep

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
)

// Whiten replaces the measurements by their principal components pc1, pc2, …,
// which are uncorrelated and have variance 1. They are those of the correlation
// matrix, so units do not matter. Directions in which the training rows do not
// vary are dropped. The result is dense, and d columns cost O(n·d² + d³).
type Whiten struct {
	// Components keeps only so many, of the largest variance. Left out, all are kept.
	Components int `json:"components,omitempty"`
}

const (
	// widestWhitening bounds the columns, whose eigenvectors take some seconds at this number.
	widestWhitening = 2048
	// rankTolerance is the share of the largest eigenvalue below which rounding could account for one.
	rankTolerance = 1e-12
)

// Fit implements [Step].
func (w Whiten) Fit(ctx context.Context, d *data.Set) (Transform, error) {
	return gatherRows(ctx, w, d)
}

func (w Whiten) gather(ctx context.Context, from source) (Transform, error) {
	return whiten(ctx, "whiten", from, w.Components)
}

func whiten(ctx context.Context, step string, d source, components int) (*Projection, error) {
	columns, err := d.columns(ctx)
	if err != nil {
		return nil, err
	}
	mean, variance := columns.Moments(d.Weights)
	scale, err := standardize(d.Set, columns)
	if err != nil {
		return nil, err
	}
	p := &Projection{Prefix: "pc", Scale: scale}
	for j, v := range variance {
		if !d.IsCode(j) && v > 0 {
			p.Mixed, scale.Origin[j] = append(p.Mixed, j), mean[j]
		} else if d.IsCode(j) || d.Target == nil {
			p.Passed = append(p.Passed, j)
		}
	}
	switch {
	case components < 0:
		return nil, data.Invalid("%s: components is %d; it must be above 0", step, components)
	case len(p.Mixed) == 0:
		return nil, data.Invalid("%s: the data has no numeric column that varies", step)
	case len(p.Mixed) > widestWhitening:
		return nil, data.Invalid("%s: the data has %d numeric columns, and the limit is %d; use standardize", step, len(p.Mixed), widestWhitening)
	}
	correlation, err := d.correlation(ctx, p)
	if err != nil {
		return nil, err
	}
	p.Axes, err = whiteAxes(ctx, correlation, components)
	return p, err
}

// whiteAxes returns as rows the leading eigenvectors, each over the root of its eigenvalue.
func whiteAxes(ctx context.Context, correlation *linalg.Symmetric, components int) (*data.Matrix, error) {
	reduced, err := correlation.Tridiagonal(ctx)
	if err != nil {
		return nil, err
	}
	values, err := reduced.Eigenvalues()
	if err != nil {
		return nil, errNoDecomposition()
	}
	width, least := len(values), rankTolerance*values[0]
	values = slices.DeleteFunc(values, func(value float64) bool { return value <= least })
	axes, err := reduced.Eigenvectors(ctx, values[:min(len(values), cmp.Or(components, width))])
	if err != nil {
		return nil, err
	}
	for k, axis := range axes {
		floats.Scale(leadingSign(axis)/math.Sqrt(values[k]), axis)
	}
	return data.NewDense(len(axes), width, slices.Concat(axes...))
}

func errNoDecomposition() error {
	return data.Invalid("the decomposition of the columns did not converge; use standardize")
}

// leadingSign is the sign of the first large entry. It settles the sign of an axis, which is otherwise arbitrary.
func leadingSign(axis []float64) float64 {
	large := floats.Norm(axis, math.Inf(1)) / 2
	return math.Copysign(1, axis[slices.IndexFunc(axis, func(x float64) bool { return math.Abs(x) >= large })])
}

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

// standardized returns the scaled Mixed columns of row, in scratch.
func (p *Projection) standardized(row data.Vector, scratch []float64) []float64 {
	x := row.Dense(scratch)
	for k, j := range p.Mixed { // k ≤ j, so no cell is overwritten before it is read
		scratch[k] = (x[j] - p.Scale.Origin[j]) * p.Scale.Factor[j]
	}
	return scratch[:len(p.Mixed)]
}

func (p *Projection) components(ctx context.Context, x *data.Matrix) (*data.Matrix, error) {
	return mapRows(ctx, x, p.Axes.Len(), p.Axes.Stored(), func(i int, scratch, out []float64) error {
		p.project(out, x.Row(i), scratch)
		return nil
	})
}

func (p *Projection) project(out []float64, row data.Vector, scratch []float64) {
	z := p.standardized(row, scratch)
	for k := range out {
		out[k] = p.Axes.RowDot(k, z)
	}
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
	if p.Scale == nil || p.Axes == nil || p.Axes.IsSparse() || p.Axes.Width() != len(p.Mixed) ||
		!ascendingBelow(p.Mixed, len(p.Scale.Factor)) || !ascendingBelow(p.Passed, len(p.Scale.Factor)) {
		return data.Invalid("the axes of a projection do not match its columns")
	}
	return nil
}
