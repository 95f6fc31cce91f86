package kernel

import (
	"errors"

	"github.com/kernfit/kernfit/data"
)

// RBF is the Gaussian kernel exp(−Gamma·‖x − y‖²), the usual first choice. Its
// width is given by Gamma or by Length, where Gamma = 1/(2·Length²). With
// neither, the columns are rescaled (see [Rescale]) and Gamma is one over
// their total variance.
type RBF struct {
	Gamma  float64 `json:"gamma,omitempty"`
	Length float64 `json:"length,omitempty"`
}

// Eval returns k(x, y).
func (k RBF) Eval(x, y data.Row) float64 { return k.Form().Eval(x, y) }

// Form implements [Formula].
func (k RBF) Form() Form {
	gamma := k.Gamma
	if k.Length != 0 {
		gamma = 0.5 / (k.Length * k.Length)
	}
	return Form{SquaredDistance, []Step{Exp{-gamma}}}
}

// Resolve implements [Resolver].
func (k RBF) Resolve(d *data.Set) (Kernel, error) {
	switch {
	case k.Gamma != 0 && k.Length != 0:
		return nil, data.Invalid("rbf: gamma and length both set the width; give one of them")
	case k != RBF{}:
		return k, errors.Join(checkPositive("rbf", "gamma", k.Gamma), checkPositive("rbf", "length", k.Length))
	}
	return resolveWidth(d, SquaredDistance, func(spread float64) Kernel { return RBF{Gamma: Tidy(1 / spread)} })
}

// Parameters implements [Tunable]. The one parameter is Gamma or Length, whichever is set.
func (k RBF) Parameters() []Parameter {
	if k.Gamma != 0 {
		return []Parameter{gammaParameter(k.Gamma)}
	}
	return []Parameter{LengthParameter(k.Length)}
}

// WithParameters implements [Tunable].
func (k RBF) WithParameters(values []float64) Kernel {
	if k.Gamma != 0 {
		return RBF{Gamma: values[0]}
	}
	return RBF{Length: values[0]}
}
