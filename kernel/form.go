package kernel

import (
	"math"

	"github.com/kernfit/kernfit/data"
)

// A Formula is a kernel that is a scalar function of one statistic of its two
// rows. The engine computes such kernels on the vector path.
type Formula interface {
	Kernel
	Form() Form
}

// A Form is a statistic, and the steps that turn it into a kernel's value.
type Form struct {
	Of    Statistic
	Steps []Step
}

// A Statistic is a function of two rows that the engine computes in bulk.
type Statistic int

// The statistics.
const (
	Dot             Statistic = iota // x·y
	SquaredDistance                  // ‖x − y‖²
	ChiSquared                       // Σ (xⱼ − yⱼ)²/(xⱼ + yⱼ), of rows without negative values
)

// Form returns f, which is thus a [Formula] itself.
func (f Form) Form() Form { return f }

// Eval returns the kernel's value on two rows.
func (f Form) Eval(x, y data.Row) float64 {
	switch f.Of {
	case Dot:
		return f.Map(x.Dot(y.Vector))
	case ChiSquared:
		return f.Map(chiSquared(x.Vector, y.Vector))
	default:
		return f.Map(x.SquaredDistance(y.Vector))
	}
}

// Map returns the kernel's value where its statistic is s.
func (f Form) Map(s float64) float64 {
	for _, step := range f.Steps {
		s = step.Apply(s)
	}
	return s
}

// A Step is a scalar function. Those of this package have vector code; any other is called once per entry.
type Step interface {
	Apply(s float64) float64
}

// Affine is the step Scale·s + Offset.
type Affine struct{ Scale, Offset float64 }

// Apply returns Scale·s + Offset.
func (a Affine) Apply(s float64) float64 { return a.Scale*s + a.Offset }

// Exp is the step exp(Rate·s).
type Exp struct{ Rate float64 }

// Apply returns exp(Rate·s).
func (e Exp) Apply(s float64) float64 { return math.Exp(e.Rate * s) }

// Sqrt is the step √s, which takes a distance that rounding made negative as 0.
type Sqrt struct{}

// Apply returns √max(s, 0).
func (Sqrt) Apply(s float64) float64 { return math.Sqrt(max(s, 0)) }

// Power is the step s^Degree.
type Power struct{ Degree int }

// Apply returns s^Degree.
func (p Power) Apply(s float64) float64 {
	if p.Degree < 0 {
		return math.Pow(s, float64(p.Degree))
	}
	value := 1.0
	for bits := p.Degree; bits > 0; bits, s = bits/2, s*s { // in a fifth of the time of math.Pow
		if bits%2 == 1 {
			value *= s
		}
	}
	return value
}

// RealPower is the step s^Degree for any degree. It has no vector code.
type RealPower struct{ Degree float64 }

// Apply returns s^Degree, which is NaN for a negative s and a fractional degree.
func (p RealPower) Apply(s float64) float64 { return math.Pow(s, p.Degree) }

// Squash is the step tanh(s).
type Squash struct{}

// Apply returns tanh(s).
func (Squash) Apply(s float64) float64 { return math.Tanh(s) }

// Log1p is the step log(1 + s).
type Log1p struct{}

// Apply returns log(1 + s).
func (Log1p) Apply(s float64) float64 { return math.Log1p(s) }

// Cardinal is the step sin(πs)/(πs), for s from 0.
type Cardinal struct{}

// Apply returns sin(πs)/(πs).
func (Cardinal) Apply(s float64) float64 {
	if s == 0 {
		return 1
	}
	return math.Sin(math.Pi*s) / (math.Pi * s)
}

// Damped is the step p(s)·exp(−s) for s from 0, where the polynomial p has these coefficients, lowest first.
type Damped []float64

// Apply returns p(s)·exp(−s).
func (p Damped) Apply(s float64) (value float64) {
	decay := math.Exp(-s)
	for k := len(p) - 1; k >= 0 && decay > 0; k-- {
		value = value*s + p[k]
	}
	return value * decay
}

// Derivative returns the step (p′(s) − p(s))·exp(−s).
func (p Damped) Derivative() Damped {
	q := make(Damped, len(p))
	for k, c := range p {
		if q[k] = -c; k > 0 {
			q[k-1] += float64(k) * c
		}
	}
	return q
}

// A SmoothStep is a step of your own that knows its derivative. Gradients take differences of any other.
type SmoothStep interface {
	Step
	Slope(s float64) float64
}
