package kernel

import (
	"cmp"

	"github.com/kernfit/kernfit/data"
)

// RationalQuadratic is the kernel (1 + ‖x − y‖²/(2·Alpha·Length²))^−Alpha, a
// mixture of Gaussians of many lengths. Alpha defaults to 1, and Length as in [Laplace].
type RationalQuadratic struct {
	Length float64 `json:"length,omitempty"`
	Alpha  float64 `json:"alpha,omitempty"`
}

// Eval returns k(x, y).
func (k RationalQuadratic) Eval(x, y data.Row) float64 { return k.Form().Eval(x, y) }

// Form implements [Formula].
func (k RationalQuadratic) Form() Form {
	alpha := cmp.Or(k.Alpha, 1)
	return Form{SquaredDistance, []Step{Affine{Scale: 0.5 / (alpha * k.Length * k.Length)}, Log1p{}, Exp{-alpha}}}
}

// Resolve implements [Resolver].
func (k RationalQuadratic) Resolve(d *data.Set) (Kernel, error) {
	k.Alpha = cmp.Or(k.Alpha, 1)
	if err := checkPositive("rq", "alpha", k.Alpha); err != nil {
		return nil, err
	}
	return ResolveLength(k, "rq", d)
}

// Parameters implements [Tunable].
func (k RationalQuadratic) Parameters() []Parameter {
	return []Parameter{LengthParameter(k.Length), positive("alpha", k.Alpha, 1e3, Effect{Scale: -1 / k.Alpha}, Effect{Step: 2, Scale: 1 / k.Alpha})}
}

// WithParameters implements [Tunable].
func (RationalQuadratic) WithParameters(values []float64) Kernel {
	return RationalQuadratic{values[0], values[1]}
}
