package kernel

import "github.com/kernfit/kernfit/data"

// Sinc is the kernel Π sin(πtⱼ)/(πtⱼ), where tⱼ = (xⱼ − yⱼ)/Length. Its functions
// are band-limited: they hold no cycle shorter than 2·Length, so that samples
// Length apart determine them. Length defaults as in [Laplace].
type Sinc struct {
	Length float64 `json:"length,omitempty"`
}

// maxSincColumns bounds the work of a kernel that has a factor for each column.
const maxSincColumns = 1024

// Eval returns k(x, y).
func (k Sinc) Eval(x, y data.Row) float64 {
	form, product := k.Factor().Form(), 1.0
	x.Zip(y.Vector, func(a, b float64) { product *= form.Map((a - b) * (a - b)) })
	return product
}

// Factor implements [Separable].
func (k Sinc) Factor() Formula { return sincFactor{k, k.Length} }

// Resolve implements [Resolver].
func (k Sinc) Resolve(d *data.Set) (Kernel, error) {
	if err := checkNumeric(d); err != nil {
		return nil, err
	}
	if d.X.Width() > maxSincColumns {
		return nil, data.Invalid("sinc takes at most %d columns, and there are %d; pick some with on=", maxSincColumns, d.X.Width())
	}
	return ResolveLength(k, "sinc", d)
}

// Parameters implements [Tunable].
func (k Sinc) Parameters() []Parameter { return []Parameter{LengthParameter(k.Length)} }

// WithParameters implements [Tunable].
func (Sinc) WithParameters(values []float64) Kernel { return Sinc{values[0]} }

// A sincFactor is the kernel on one column.
type sincFactor struct {
	Tunable
	length float64
}

func (f sincFactor) Form() Form {
	return Form{SquaredDistance, []Step{Affine{Scale: 1 / (f.length * f.length)}, Sqrt{}, Cardinal{}}}
}
