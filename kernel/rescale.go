package kernel

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
)

// Rescale applies Kernel to columns that are freed of their units and offsets.
// It is what a kernel without a width resolves to, unless the data is Prepared.
//
// A column is measured from its mean, in standard deviations, leaving out a few
// wild cells that would make those a hundred times as large. Where one value
// fills more than half of a column, as in counts and indicators, it is measured
// from that value, in the root mean square distance of the other cells. Rare
// words and categories are then not blown up, and sparse rows stay sparse.
// The columns that encode categories and text have no units, and stay as they are.
//
// A constant column has no effect where the data has a target. Without one,
// the model describes the inputs themselves, and any move in it is a long way.
type Rescale struct {
	Kernel Kernel `json:"kernel"`
	// Origin and Factor map column j to (x − Origin[j])·Factor[j]. Resolve computes them.
	Origin []float64 `json:"origin" spec:"-"`
	Factor []float64 `json:"factor" spec:"-"`
}

// Eval returns Kernel on the rescaled rows.
func (k Rescale) Eval(x, y data.Row) float64 { return k.Kernel.Eval(k.apply(x), k.apply(y)) }

func (k Rescale) apply(row data.Row) data.Row {
	values := make([]float64, len(k.Factor))
	simd.Rescale(values, row.Dense(values), k.Origin, k.Factor)
	row.Vector = data.Vector{Values: values}
	return row
}

// Inner implements [Embedding].
func (k Rescale) Inner() Kernel { return k.Kernel }

// WithInner implements [Embedding].
func (k Rescale) WithInner(inner Kernel) Kernel {
	k.Kernel = inner
	return k
}

// Embed implements [Embedding].
func (k Rescale) Embed(d *data.Set) (*data.Set, error) {
	if len(k.Origin) != len(k.Factor) {
		return nil, data.Invalid("rescale: there are %d origins for %d factors", len(k.Origin), len(k.Factor))
	}
	scaled := d.WithX(d.X.Affine(k.Origin, k.Factor), d.Columns)
	scaled.Prepared = true
	return scaled, nil
}

// Resolve implements [Resolver].
func (k Rescale) Resolve(d *data.Set) (Kernel, error) {
	columns, err := k.measure(d)
	if err != nil {
		return nil, err
	}
	k.guard(columns)
	k.Kernel, err = k.resolveInner(d)
	return k, err
}

func (k Rescale) resolveInner(d *data.Set) (_ Kernel, err error) {
	if !hasWidth(k.Kernel) {
		if d, err = k.Embed(d); err != nil {
			return nil, err
		}
	}
	return Resolve(k.Kernel, d)
}

// guard puts a [Clip] around a function of the dot product, which a wild cell would swamp. To a distance such a row is merely far.
func (k *Rescale) guard(columns measures) {
	const longest = 4 // usual lengths
	switch k.Kernel.(type) {
	case Poly, Tanh:
		if !slices.Equal(columns.Spread, columns.bulkSpread) {
			k.Kernel = Clip{k.Kernel, Tidy(longest * columns.sizeAfter(*k, Dot))}
		}
	}
}

// measures describes the columns of training rows, with and without their wild cells.
type measures struct {
	data.Profile
	bulkMean, bulkSpread []float64
}

// widestSpread leaves room to find a bulk of ordinary size beside the wild cells that make a spread so large.
const widestSpread = 1e280

// measure sets Origin and Factor.
func (k *Rescale) measure(d *data.Set) (m measures, _ error) {
	if err := d.Check(); err != nil {
		return m, err
	}
	m.Profile = d.X.Profile(d.Weights)
	m.bulkMean, m.bulkSpread = withoutWild(d, m.Mean, m.Spread)
	k.Origin, k.Factor = slices.Clone(m.Mean), make([]float64, len(m.Mean))
	for j, spread := range m.Spread {
		switch share := m.Share[j]; {
		case d.IsCode(j) && (spread > 0 || d.Target == nil):
			k.Origin[j], k.Factor[j] = 0, 1
		case spread == 0 && d.Target == nil:
			k.Factor[j] = 1 / ConstantSpread(m.Mean[j])
		case spread == 0:
		case share > 0.5+1e-9 && share < 1:
			k.Origin[j], k.Factor[j] = m.Common[j], math.Sqrt(1-share)/math.Hypot(spread, m.Mean[j]-m.Common[j])
		default:
			k.Origin[j], k.Factor[j] = m.bulkMean[j], 1/m.bulkSpread[j]
		}
		if !(spread < widestSpread && k.Factor[j] <= math.MaxFloat64) {
			return m, data.Invalid("column %s: its values are too large or too small to scale; correct them, or multiply them by a constant", d.ColumnName(j))
		}
	}
	return m, nil
}

// sizeAfter returns the [usualSize], without wild cells, of the columns that k makes of the measured ones.
func (m measures) sizeAfter(k Rescale, of Statistic) float64 {
	sizes := make([]float64, len(k.Factor))
	for j, factor := range k.Factor {
		if sizes[j] = m.bulkSpread[j] * factor; of == Dot {
			sizes[j] = math.Hypot(m.bulkSpread[j], m.bulkMean[j]-k.Origin[j]) * factor
		}
	}
	return cmp.Or(floats.Norm(sizes, 2), 1)
}

// ConstantSpread is the spread that a model without a target gives to a column
// that always held value: above rounding, and below any real move.
func ConstantSpread(value float64) float64 { return max(cmp.Or(math.Abs(value), 1)*1e-12, 1e-300) }
