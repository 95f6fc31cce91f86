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
