package kernel

import "github.com/kernfit/kernfit/data"

// Laplace is the kernel exp(−‖x − y‖/Length), with the Euclidean distance. It
// suits functions with kinks. Without a Length, the columns are rescaled (see
// [Rescale]) and Length is the root of their total variance.
type Laplace struct {
	Length float64 `json:"length,omitempty"`
}

// Eval returns k(x, y).
func (k Laplace) Eval(x, y data.Row) float64 { return k.Form().Eval(x, y) }

// Form implements [Formula].
func (k Laplace) Form() Form { return Form{SquaredDistance, []Step{Sqrt{}, Exp{-1 / k.Length}}} }

// Resolve implements [Resolver].
func (k Laplace) Resolve(d *data.Set) (Kernel, error) { return ResolveLength(k, "laplace", d) }

// Parameters implements [Tunable].
func (k Laplace) Parameters() []Parameter { return []Parameter{LengthParameter(k.Length)} }

// WithParameters implements [Tunable].
func (Laplace) WithParameters(values []float64) Kernel { return Laplace{values[0]} }
