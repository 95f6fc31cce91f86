package kernel

import (
	"math"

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
		if !d.Prepared && uneven(d) {
			return Rescale{Kernel: k}
		}
	case Sum:
		return replaceInside(k, func(term Kernel) Kernel { return Even(term, d) })
	case On:
		if resolved, err := k.WithInner(Const{}).(On).Resolve(d); err == nil { // or the fit will report it
			chosen, _ := resolved.(On).Embed(d)
			return k.WithInner(Even(k.Kernel, chosen))
		}
	}
	return k
}

// uneven reports whether some column's root mean square is far above some column's spread.
func uneven(d *data.Set) bool {
	const ratio = 10 // gradient steps that suit one column are then 100 times too short for the other
	var k Rescale
	variance, err := k.measure(d)
	mean, _ := d.X.Moments(d.Weights)
	greatestSize, greatestFactor := 0.0, 0.0
	for j, v := range variance {
		if greatestSize = max(greatestSize, math.Sqrt(v+mean[j]*mean[j])); v > 0 {
			greatestFactor = max(greatestFactor, k.Factor[j])
		}
	}
	return err == nil && greatestSize*greatestFactor > ratio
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
