package kernel

import (
	"math"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/data"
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
	for j, x := range row.Dense(values) {
		values[j] = (x - k.Origin[j]) * k.Factor[j]
	}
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
	if _, err := k.measure(d); err != nil {
		return nil, err
	}
	scaled, err := k.Embed(d)
	if err != nil {
		return nil, err
	}
	k.Kernel, err = Resolve(k.Kernel, scaled)
	return k, err
}

// measure sets Origin and Factor, and returns the columns' variances.
func (k *Rescale) measure(d *data.Set) ([]float64, error) {
	mean, variance := d.X.Moments(d.Weights)
	common, share := commonValues(d)
	bulkMean, bulkVariance := withoutWild(d, mean, variance)
	k.Origin, k.Factor = mean, make([]float64, len(mean))
	for j, v := range variance {
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return nil, data.Invalid("column %s: its values are too large to square; divide them by a constant", d.ColumnName(j))
		}
		switch gap := mean[j] - common[j]; {
		case d.IsCode(j) && (v > 0 || d.Target == nil):
			k.Origin[j], k.Factor[j] = 0, 1
		case v == 0 && d.Target == nil:
			k.Factor[j] = 1 / ConstantSpread(mean[j])
		case v == 0:
			k.Factor[j] = 0
		case share[j] > 0.5+1e-9 && share[j] < 1:
			k.Origin[j], k.Factor[j] = common[j], math.Sqrt((1-share[j])/(v+gap*gap))
		default:
			k.Origin[j], k.Factor[j] = bulkMean[j], 1/math.Sqrt(bulkVariance[j])
		}
	}
	return variance, nil
}

// UsualVariance is the columns' total variance, where none counts for more
// than twice the median column's spread. It sets the default regularisation of
// a linear model. The plain total would be that of the widest column, such as a
// date, and would leave all the others without effect. It is 1 where nothing varies.
func UsualVariance(d *data.Set) (total float64) {
	var k Rescale
	variance, err := k.measure(d)
	var spreads []float64
	for j, v := range variance {
		if v > 0 {
			spreads = append(spreads, 1/k.Factor[j])
		}
	}
	if err != nil || spreads == nil {
		return 1
	}
	slices.Sort(spreads)
	widest := 2 * spreads[(len(spreads)-1)/2]
	for _, v := range variance {
		total += min(v, widest*widest)
	}
	return total
}

// ConstantSpread is the spread that a model without a target gives to a column
// that always held value: above rounding, and below any real move.
func ConstantSpread(value float64) float64 { return max(math.Abs(value)*1e-12, 1e-12) }

// Spread returns the usual size of a statistic on d: the columns' total
// variance for SquaredDistance, and the mean of ‖x‖² for Dot. It is 1 where that is 0.
func Spread(d *data.Set, of Statistic) float64 {
	mean, variance := d.X.Moments(d.Weights)
	if of == SquaredDistance {
		_, variance = withoutWild(d, mean, variance)
	}
	total := 0.0
	for j, v := range variance {
		if total += v; of == Dot {
			total += mean[j] * mean[j]
		}
	}
	if total == 0 {
		return 1
	}
	return total
}

// Tidy rounds a computed default to six digits, which keeps a complete spec readable.
func Tidy(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 6, 64), 64) // what was just formatted parses
	return rounded
}
