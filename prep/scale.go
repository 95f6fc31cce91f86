package prep

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// Center subtracts from each measurement its mean. In thin sparse data (under
// a quarter of the cells stored), columns that are mostly zero stay where they
// are, so that the rows stay sparse. Distances are the same either way.
type Center struct{}

// Fit implements [Step].
func (c Center) Fit(ctx context.Context, d *data.Set) (Transform, error) {
	return gatherRows(ctx, c, d)
}

func (Center) gather(ctx context.Context, d source) (Transform, error) {
	columns, err := d.columns(ctx)
	if err != nil {
		return nil, err
	}
	mean, _ := columns.Spreads(d.Weights)
	return newAffine(d.Set, mean, slices.Repeat([]float64{1}, len(mean)))
}

// Standardize gives each measurement mean 0 and variance 1 (over n, not n − 1).
// Thin sparse data is scaled, and centred as far as [Center] does.
type Standardize struct{}

// Fit implements [Step].
func (s Standardize) Fit(ctx context.Context, d *data.Set) (Transform, error) {
	return gatherRows(ctx, s, d)
}

func (Standardize) gather(ctx context.Context, d source) (Transform, error) {
	columns, err := d.columns(ctx)
	if err != nil {
		return nil, err
	}
	mean, spread := columns.Spreads(d.Weights)
	return newAffine(d.Set, mean, spread)
}

// Range maps each measurement's smallest and largest training values to Low
// and High, which are 0 and 1 when both are left out. New rows may fall outside.
// Thin sparse data is scaled, and shifted as far as [Center] does.
type Range struct {
	Low  float64 `json:"low,omitempty" spec:"zero"`
	High float64 `json:"high,omitempty"`
}

// Fit implements [Step].
func (r Range) Fit(ctx context.Context, d *data.Set) (Transform, error) { return gatherRows(ctx, r, d) }

func (r Range) gather(ctx context.Context, d source) (Transform, error) {
	if r == (Range{}) {
		r.High = 1
	}
	if !(r.Low < r.High) || math.IsInf(r.High-r.Low, 0) {
		return nil, data.Invalid("range: low is %v and high is %v; they must be finite, with low below high", r.Low, r.High)
	}
	columns, err := d.columns(ctx)
	if err != nil {
		return nil, err
	}
	origin, spread := columns.Extremes()
	for j, least := range origin {
		if data.OnlyRounding(spread[j]-least, least) {
			spread[j] = least
		}
		spread[j] = (spread[j] - least) / (r.High - r.Low)
		origin[j] = least - r.Low*spread[j]
	}
	return newAffine(d.Set, origin, spread)
}

// Affine is the transform that maps column j to (x − Origin[j])·Factor[j].
type Affine struct {
	Origin []float64 `json:"origin"`
	Factor []float64 `json:"factor"`
}

// newAffine measures each column of d from its origin, in units of its spread,
// which is 0 for a constant column.
func newAffine(d *data.Set, origin, spread []float64) (*Affine, error) {
	a := &Affine{Origin: origin, Factor: make([]float64, len(origin))}
	for j, s := range spread {
		switch {
		case !(s <= math.MaxFloat64) || s > 0 && math.IsInf(1/s, 1):
			return nil, data.Invalid("column %s: its values are too large or too small to scale; multiply them by a constant", d.ColumnName(j))
		case d.IsCode(j) && (s > 0 || d.Target == nil):
			a.Origin[j], a.Factor[j] = 0, 1
		case s > 0:
			a.Factor[j] = 1 / s
		case d.Target == nil:
			a.Factor[j] = 1 / kernel.ConstantSpread(origin[j])
		}
	}
	for j, stays := range mostlyZero(d) {
		if stays {
			a.Origin[j] = 0
		}
	}
	return a, nil
}

// mostlyZero marks the columns whose shift would fill thin sparse data. It is nil for other data.
func mostlyZero(d *data.Set) []bool {
	if 4*d.X.Stored() >= d.Len()*d.X.Width() {
		return nil
	}
	filled, total := make([]float64, d.X.Width()), d.TotalWeight()
	for i := range d.Len() {
		for _, j := range d.X.Row(i).Index {
			filled[j] += d.Weight(i)
		}
	}
	marks := make([]bool, len(filled))
	for j, weight := range filled {
		marks[j] = weight < total/2
	}
	return marks
}

// Apply implements [Transform].
func (a *Affine) Apply(_ context.Context, d *data.Set) (*data.Set, error) {
	if err := cmp.Or(a.Check(), checkWidth(d, len(a.Factor))); err != nil {
		return nil, err
	}
	return d.WithX(d.X.Affine(a.Origin, a.Factor), d.Columns), nil
}

// Check implements [model.Checker].
func (a *Affine) Check() error {
	if len(a.Origin) != len(a.Factor) {
		return data.Invalid("a scaling has %d origins for %d factors", len(a.Origin), len(a.Factor))
	}
	return nil
}
