package prep

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
)

// Whiten replaces the measurements by their principal components pc1, pc2, …,
// which are uncorrelated and have variance 1. They are those of the correlation
// matrix, so units do not matter. Directions in which the training rows do not
// vary are dropped. The result is dense, and n rows of d columns cost O(n·d·min(n, d)).
type Whiten struct {
	// Components keeps only so many, of the largest variance. Left out, all are kept.
	Components int `json:"components,omitempty"`
}

const (
	// widestWhitening bounds the columns or else the rows, whose eigenvectors take some seconds at this number.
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
	mean, spread := columns.Spreads(d.Weights)
	scale, err := newAffine(d.Set, slices.Clone(mean), spread)
	if err != nil {
		return nil, err
	}
	p := &Projection{Prefix: "pc", Scale: scale}
	for j, s := range spread {
		if !d.IsCode(j) && s > 0 {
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
	case d.shards == nil && d.Len() < len(p.Mixed) && d.Len() <= widestWhitening:
		p.Axes, err = p.axesOfFewRows(ctx, d.Set, components)
		return p, err
	case len(p.Mixed) > widestWhitening:
		return nil, data.Invalid("%s: the data has %d numeric columns, and the limit is %d unless the rows are as few and in one file; use standardize",
			step, len(p.Mixed), widestWhitening)
	}
	correlation, err := d.correlation(ctx, p)
	if err != nil {
		return nil, err
	}
	p.Axes, err = whiteAxes(ctx, correlation, components)
	return p, err
}

// axesOfFewRows decomposes Z·Zᵀ in place of the larger correlation matrix Zᵀ·Z. Both have
// the same eigenvalues λ, and where u is an eigenvector of the first, Zᵀu/√λ is one of the second.
func (p *Projection) axesOfFewRows(ctx context.Context, d *data.Set, components int) (*data.Matrix, error) {
	n, width := d.Len(), len(p.Mixed)
	if err := checkMemory(ctx, 2*float64(linalg.DenseBytes(n, width))); err != nil {
		return nil, err
	}
	z, row, standardized, total := linalg.NewDense(n, width), make([]float64, width), p.Scale.picking(p.Mixed), d.TotalWeight()
	for i := range n {
		standardized(row, d.X, i, i+1)
		floats.Scale(math.Sqrt(d.Weight(i)/total), row)
		z.SetRow(i, row)
	}
	products := linalg.NewSymmetric(n)
	if err := products.AddProduct(ctx, 1, z, z.T()); err != nil {
		return nil, err
	}
	mixtures, err := whiteAxes(ctx, products, components)
	if err != nil {
		return nil, err
	}
	var axes []float64
	for k := 0; k < mixtures.Len() && ctx.Err() == nil; k++ {
		u := mixtures.Row(k).Values // of length 1/√λ
		axis := z.VecMul(u)
		floats.Scale(leadingSign(axis)*floats.Norm(u, 2), axis)
		axes = append(axes, axis...)
	}
	x, err := data.NewDense(mixtures.Len(), width, axes)
	return x, cmp.Or(ctx.Err(), err)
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
