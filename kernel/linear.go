package kernel

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
)

// Linear is the kernel x·y. Models with it are one weight per column, and take
// time linear in the non-zeros. Choose it for text and other very wide data.
type Linear struct{}

// Eval returns x·y.
func (Linear) Eval(x, y data.Row) float64 { return x.Dot(y.Vector) }

// Form implements [Formula].
func (Linear) Form() Form { return Form{Of: Dot} }

// Even is for a model with an intercept that leaves out its cost, rate or factor, which is
// all the width that [Linear] has. It puts a [Rescale] around each such term of k whose
// columns are so uneven that no one value would suit them all, unless d is Prepared.
func Even(k Kernel, d *data.Set) Kernel {
	switch k := k.(type) {
	case Linear:
		if d.Check() == nil && !d.Prepared && uneven(d) {
			return Rescale{Kernel: k}
		}
	case Sum:
		return replaceInside(k, func(term Kernel) Kernel { return Even(term, d) })
	case On:
		if resolved, err := Resolve(k.WithInner(Const{}), d); err == nil { // or the fit will report it
			chosen, _ := resolved.(On).Embed(d)
			return k.WithInner(Even(k.Kernel, chosen))
		}
	}
	return k
}

// uneven reports whether some column's root mean square is far above some column's spread, or cannot be squared.
func uneven(d *data.Set) bool {
	const ratio = 10 // gradient steps that suit one column are then 100 times too short for the other
	if d.X.IsSparse() && d.X.Width() > d.X.Stored() && d.Columns == nil {
		d = d.WithX(d.X.Select(d.X.UsedColumns()), nil) // empty columns count for nothing, and cost as much
	}
	var k Rescale
	columns, err := k.measure(d)
	greatestSize, greatestFactor := 0.0, 0.0
	for j, spread := range columns.Spread {
		if greatestSize = max(greatestSize, math.Hypot(spread, columns.Mean[j])); spread > 0 {
			greatestFactor = max(greatestFactor, k.Factor[j])
		}
	}
	return err == nil && (greatestSize*greatestFactor > ratio || greatestFactor > 0 && checkSquarable(greatestSize) != nil)
}

// UsualVariance is the columns' total variance, where none counts for more
// than twice the median column's spread. It sets the default regularisation of
// a linear model. The plain total would be that of the widest column, such as a
// date, and would leave all the others without effect. It is 1 where nothing varies.
func UsualVariance(d *data.Set) (total float64) {
	var k Rescale
	columns, err := k.measure(d)
	var units []float64
	for j, spread := range columns.Spread {
		if spread > 0 {
			units = append(units, 1/k.Factor[j])
		}
	}
	if err != nil || units == nil {
		return 1
	}
	slices.Sort(units)
	widest := 2 * units[(len(units)-1)/2]
	for _, spread := range columns.Spread {
		total += min(spread, widest) * min(spread, widest)
	}
	return total
}

// AsLinear reports whether k is [Linear], as it is or rescaled. The Rescale has no Factor in the first case.
func AsLinear(k Kernel) (scaling Rescale, ok bool) {
	if r, rescaled := k.(Rescale); rescaled {
		scaling, k = r, r.Kernel
	}
	_, ok = k.(Linear)
	return scaling, ok
}

// Unscale turns weights for the rescaled columns into weights for the columns
// themselves, in place, and returns what that adds to the bias.
func (k Rescale) Unscale(w data.Vector) (shift float64) {
	for at := range w.Values {
		if j := w.Column(at); j < len(k.Factor) {
			w.Values[at] *= k.Factor[j]
			shift -= w.Values[at] * k.Origin[j]
		}
	}
	return shift
}
