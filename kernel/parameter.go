package kernel

import (
	"github.com/kernfit/kernfit/data"
)

// A Parameter is a continuous setting of a kernel, which a model can learn by its gradient.
type Parameter struct {
	// Name is that of the spec. Column says which column it is for, where each has its own.
	Name, Column string
	Value        float64
	// Fixed marks a value that is not to be learned, as a written one is not.
	Fixed bool
	// Positive marks a value that is best learned on the log scale.
	Positive bool
	// Low and High bound a search that starts from Value.
	Low, High float64
	// Effects says how the parameter enters the steps of a [Formula] or a [Composite].
	Effects []Effect
}

// An Effect is a parameter's derivative at one place in a chain of steps: a small
// rise δ does the same as adding δ·(Scale·v + Offset) to the input v of that step.
type Effect struct {
	Step          int
	Scale, Offset float64
}

// A Tunable is a kernel with continuous parameters. Their gradient comes from
// their Effects, from [Warp] or from [Differentiable], and failing those from differences.
type Tunable interface {
	Kernel
	// Parameters lists the kernel's own, without those of its Parts or its Inner
	// kernel. One that is left out is not Fixed.
	Parameters() []Parameter
	// WithParameters returns the kernel with other values for them.
	WithParameters(values []float64) Kernel
}

// A Differentiable kernel gives its own gradient, one pair of rows at a time.
type Differentiable interface {
	Tunable
	// AddGradient adds weight·∂k(x, y)/∂θ to gradient, for each parameter θ.
	AddGradient(gradient []float64, x, y data.Row, weight float64)
}

// A Warp is an [Embedding] whose map has parameters, in front of a [Formula].
type Warp interface {
	Embedding
	Tunable
	// Tangents returns the derivatives of Embed(d) that are not zero, in the same order for any d.
	Tangents(d *data.Set) []Tangent
}

// A Tangent is the derivative of one column of a map by one parameter, at each row.
type Tangent struct {
	Parameter, Column int
	Values            []float64
}

// Parameters lists all the continuous parameters of a resolved kernel: its own,
// and then those of each kernel inside it. Gradients come in this order.
func Parameters(k Kernel) []Parameter {
	all := ownParameters(k)
	for _, inner := range inside(k) {
		all = append(all, Parameters(inner)...)
	}
	return all
}

// With returns k with a new value for each of its [Parameters]. Any past the end of values keep theirs.
func With(k Kernel, values []float64) Kernel {
	var set func(k Kernel) Kernel
	set = func(k Kernel) Kernel {
		if t, ok := k.(Tunable); ok {
			own := Values(t.Parameters())
			values = values[copy(own, values):]
			k = t.WithParameters(own)
		}
		return replaceInside(k, set)
	}
	return set(k)
}

// Values returns the value of each parameter.
func Values(parameters []Parameter) []float64 {
	values := make([]float64, len(parameters))
	for i, p := range parameters {
		values[i] = p.Value
	}
	return values
}

func ownParameters(k Kernel) []Parameter {
	if t, ok := k.(Tunable); ok {
		return t.Parameters()
	}
	return nil
}

// reach is how far a search may take a width from its default. At either end
// the kernel cannot be told from white noise, or from a constant.
const reach = 1e5

// positive describes a parameter that is left out as 0.
func positive(name string, value, reach float64, effects ...Effect) Parameter {
	return Parameter{Name: name, Value: value, Fixed: value != 0, Positive: true, Low: value / reach, High: value * reach, Effects: effects}
}

// LengthParameter describes the length of a [Formula], whose square divides the statistic. It is left out as 0.
func LengthParameter(length float64) Parameter {
	return positive("length", length, reach, Effect{Scale: -2 / length})
}

// gammaParameter describes a factor of the statistic.
func gammaParameter(gamma float64) Parameter {
	return positive("gamma", gamma, reach*reach, Effect{Scale: 1 / gamma})
}
