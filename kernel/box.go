package kernel

import (
	"math"

	"github.com/kernfit/kernfit/data"
)

// Box is 1 where ‖x − y‖ ≤ Length and 0 elsewhere: in one column, the indicator
// of an interval. It is a common window, and not positive definite. Length defaults as in [Laplace].
type Box struct {
	Length float64 `json:"length,omitempty"`
}

// Eval returns k(x, y).
func (k Box) Eval(x, y data.Row) float64 { return k.Form().Eval(x, y) }

// Form implements [Formula]. It leaves room for rounding, so that rows exactly Length apart are inside on every path.
func (k Box) Form() Form {
	return Form{SquaredDistance, []Step{Within(k.Length * k.Length * (1 + 1e-5))}}
}

// Resolve implements [Resolver].
func (k Box) Resolve(d *data.Set) (Kernel, error) {
	if k.Length != 0 {
		return k, checkPositive("box", "length", k.Length)
	}
	return resolveWidth(d, SquaredDistance, func(spread float64) Kernel { return Box{Tidy(math.Sqrt(spread))} })
}

// Within is the [Step] that gives 1 up to this limit, and 0 beyond.
type Within float64

// Apply implements [Step].
func (limit Within) Apply(s float64) float64 {
	if s <= float64(limit) {
		return 1
	}
	return 0
}
