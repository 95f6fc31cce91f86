package kernel

import (
	"cmp"
	"errors"
	"math"

	"github.com/kernfit/kernfit/data"
)

// Poly is the polynomial kernel (Gamma·x·y + Offset)^Degree. Degree defaults
// to 3 and Offset to 1. Without a Gamma, the columns are rescaled (see
// [Rescale]) and Gamma is one over the mean of ‖x‖².
type Poly struct {
	Degree float64  `json:"degree,omitempty"`
	Gamma  float64  `json:"gamma,omitempty"`
	Offset *float64 `json:"offset,omitempty"`
}

const maxDegree = 1 << 20

// Eval returns k(x, y).
func (k Poly) Eval(x, y data.Row) float64 { return k.Form().Eval(x, y) }

// Form implements [Formula].
func (k Poly) Form() Form {
	k = k.withDefaults()
	var power Step = Power{int(k.Degree)}
	if k.Degree != math.Trunc(k.Degree) {
		power = RealPower{k.Degree}
	}
	return Form{Dot, []Step{Affine{k.Gamma, *k.Offset}, power}}
}

// ErrFractionalDegree is in the error of any model that is given such a [Poly].
var ErrFractionalDegree = errors.New("it must be a whole number, or the result is no kernel")

// CheckRows implements [Restricted]. A fractional degree is no kernel on any rows, and can be written only to check that.
func (k Poly) CheckRows(*data.Set) error {
	if k.Degree != math.Trunc(k.Degree) {
		return data.Invalid("poly: degree is %v; %w (check-kernel shows why)", k.Degree, ErrFractionalDegree)
	}
	return nil
}

func (k Poly) withDefaults() Poly {
	return Poly{Degree: cmp.Or(k.Degree, 3), Gamma: k.Gamma, Offset: cmp.Or(k.Offset, new(1.0))}
}

// Resolve implements [Resolver].
func (k Poly) Resolve(d *data.Set) (Kernel, error) {
	k = k.withDefaults()
	if !(k.Degree > 0 && k.Degree <= maxDegree) {
		return nil, data.Invalid("poly: degree is %v; it must be from 1 to %d", k.Degree, maxDegree)
	}
	if err := errors.Join(checkPositive("poly", "gamma", k.Gamma), checkOffset("poly", *k.Offset)); err != nil || k.Gamma != 0 {
		return k, err
	}
	return resolveWidth(d, Dot, func(spread float64) Kernel { return Poly{k.Degree, Tidy(1 / spread), k.Offset} })
}

func checkOffset(kernel string, offset float64) error {
	if math.IsNaN(offset) || math.IsInf(offset, 0) {
		return data.Invalid("%s: offset is %v; it must be a finite number", kernel, offset)
	}
	return nil
}

// Parameters implements [Tunable].
func (k Poly) Parameters() []Parameter {
	offset := positive("offset", *k.withDefaults().Offset, reach, Effect{Step: 1, Offset: 1})
	offset.Fixed, offset.Positive = k.Offset != nil, offset.Value > 0
	return []Parameter{gammaParameter(k.Gamma), offset}
}

// WithParameters implements [Tunable].
func (k Poly) WithParameters(values []float64) Kernel {
	return Poly{k.Degree, values[0], new(values[1])}
}
