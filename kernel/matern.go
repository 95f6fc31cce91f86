package kernel

import (
	"cmp"
	"math"

	"github.com/kernfit/kernfit/data"
)

// Matern is the kernel 2^(1−ν)/Γ(ν)·r^ν·K_ν(r), where r = √(2ν)·‖x − y‖/Length.
// Its functions have ⌈ν⌉ − 1 derivatives: ν = ½ is [Laplace], and ν = ∞ is [RBF].
// Nu defaults to 2.5, and Length as in Laplace. Half-integers are the fastest.
type Matern struct {
	Nu     float64 `json:"nu,omitempty"`
	Length float64 `json:"length,omitempty"`
}

const (
	defaultNu = 2.5
	// Above closedNu a table is quicker than the closed form. Above maxNu the kernel is within 0.03% of a Gaussian.
	closedNu, maxNu = 12, 1000
)

// Eval returns k(x, y).
func (k Matern) Eval(x, y data.Row) float64 { return k.Form().Eval(x, y) }

// Form implements [Formula].
func (k Matern) Form() Form {
	nu := cmp.Or(k.Nu, defaultNu)
	rate := 2 * nu / (k.Length * k.Length)
	switch {
	case !(nu > 0 && nu <= maxNu):
		return RBF{Length: k.Length}.Form()
	case nu == 0.5:
		return Laplace{k.Length}.Form()
	case nu < closedNu && math.Mod(nu, 1) == 0.5:
		return Form{SquaredDistance, []Step{Affine{Scale: rate}, Sqrt{}, maternPolynomial(int(nu))}}
	}
	return Form{SquaredDistance, []Step{Affine{Scale: rate / 4}, logMaternOf(nu), Exp{1}}}
}

// maternPolynomial returns the closed form for ν = p + ½.
func maternPolynomial(p int) Damped {
	c := make(Damped, p+1)
	c[0] = 1
	for j := range p {
		c[j+1] = c[j] * 2 * float64(p-j) / float64((2*p-j)*(j+1))
	}
	return c
}

// Resolve implements [Resolver].
func (k Matern) Resolve(d *data.Set) (Kernel, error) {
	if k.Nu = cmp.Or(k.Nu, defaultNu); !(k.Nu > 0 && k.Nu <= maxNu || math.IsInf(k.Nu, 1)) {
		return nil, data.Invalid("matern: nu is %v; it must be above 0 and at most %d, or inf", k.Nu, maxNu)
	}
	return ResolveLength(k, "matern", d)
}

// Parameters implements [Tunable].
func (k Matern) Parameters() []Parameter { return []Parameter{LengthParameter(k.Length)} }

// WithParameters implements [Tunable].
func (k Matern) WithParameters(values []float64) Kernel { return Matern{k.Nu, values[0]} }

// Range gives a search the values of ν to try.
func (Matern) Range(field string) []float64 {
	if field != "nu" {
		return nil
	}
	return []float64{math.Inf(1), 4.5, 2.5, 1.5, 0.5}
}
