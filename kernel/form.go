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
)

// Eval returns the kernel's value on two rows.
func (f Form) Eval(x, y data.Row) float64 {
	if f.Of == Dot {
		return f.Map(x.Dot(y.Vector))
	}
	return f.Map(x.SquaredDistance(y.Vector))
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
func (p Power) Apply(s float64) float64 { return math.Pow(s, float64(p.Degree)) }

// Squash is the step tanh(s).
type Squash struct{}

// Apply returns tanh(s).
func (Squash) Apply(s float64) float64 { return math.Tanh(s) }
