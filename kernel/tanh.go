package kernel

import (
	"errors"

	"github.com/kernfit/kernfit/data"
)

// Tanh is the kernel tanh(Gamma·x·y + Offset). It is not positive definite, so
// an SVM with it finds only a local optimum. Gamma defaults as in [Poly].
type Tanh struct {
	Gamma  float64 `json:"gamma,omitempty"`
	Offset float64 `json:"offset,omitempty" spec:"zero"`
}

// Eval returns k(x, y).
func (k Tanh) Eval(x, y data.Row) float64 { return k.Form().Eval(x, y) }

// Form implements [Formula].
func (k Tanh) Form() Form { return Form{Dot, []Step{Affine{k.Gamma, k.Offset}, Squash{}}} }

// Resolve implements [Resolver].
func (k Tanh) Resolve(d *data.Set) (Kernel, error) {
	if err := errors.Join(checkPositive("tanh", "gamma", k.Gamma), checkOffset("tanh", k.Offset)); err != nil || k.Gamma != 0 {
		return k, err
	}
	return resolveWidth(d, Dot, func(spread float64) Kernel { return Tanh{Tidy(1 / spread), k.Offset} })
}

// Parameters implements [Tunable]. Offset is never left out.
func (k Tanh) Parameters() []Parameter {
	offset := Parameter{Name: "offset", Value: k.Offset, Fixed: true, Low: k.Offset - 10, High: k.Offset + 10, Effects: []Effect{{Step: 1, Offset: 1}}}
	return []Parameter{gammaParameter(k.Gamma), offset}
}

// WithParameters implements [Tunable].
func (Tanh) WithParameters(values []float64) Kernel { return Tanh{values[0], values[1]} }
