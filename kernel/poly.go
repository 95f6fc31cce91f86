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
	Degree int      `json:"degree,omitempty"`
	Gamma  float64  `json:"gamma,omitempty"`
	Offset *float64 `json:"offset,omitempty"`
}

// Eval returns k(x, y).
func (k Poly) Eval(x, y data.Row) float64 { return k.Form().Eval(x, y) }

// Form implements [Formula].
func (k Poly) Form() Form {
	k = k.withDefaults()
	return Form{Dot, []Step{Affine{k.Gamma, *k.Offset}, Power{k.Degree}}}
}

func (k Poly) withDefaults() Poly {
	return Poly{Degree: cmp.Or(k.Degree, 3), Gamma: k.Gamma, Offset: cmp.Or(k.Offset, new(1.0))}
}

// Resolve implements [Resolver].
func (k Poly) Resolve(d *data.Set) (Kernel, error) {
	k = k.withDefaults()
	switch {
	case k.Degree < 0:
		return nil, data.Invalid("poly: degree is %d; it must be at least 1", k.Degree)
	case k.Gamma == 0 && !d.Prepared:
		return Rescale{Kernel: k}.Resolve(d)
	case k.Gamma == 0:
		k.Gamma = Tidy(1 / Spread(d, Dot))
	}
	return k, errors.Join(checkPositive("poly", "gamma", k.Gamma), checkOffset("poly", *k.Offset))
}

func checkOffset(kernel string, offset float64) error {
	if math.IsNaN(offset) || math.IsInf(offset, 0) {
		return data.Invalid("%s: offset is %v; it must be a finite number", kernel, offset)
	}
	return nil
}
