package kernel

import (
	"cmp"

	"github.com/kernfit/kernfit/data"
)

// Scaled is Factor·Kernel. Factor defaults to 1.
type Scaled struct {
	Kernel Kernel  `json:"kernel"`
	Factor float64 `json:"factor,omitempty"`
}

// Eval returns k(x, y).
func (k Scaled) Eval(x, y data.Row) float64 { return evalComposite(k, x, y) }

// Parts implements [Composite].
func (k Scaled) Parts() []Kernel { return []Kernel{k.Kernel} }

// WithParts implements [Composite].
func (k Scaled) WithParts(parts []Kernel) Kernel { return Scaled{parts[0], k.Factor} }

// Rule implements [Composite].
func (k Scaled) Rule() Rule { return Rule{Steps: []Step{Affine{Scale: k.Factor}}} }

// Resolve implements [Resolver].
func (k Scaled) Resolve(d *data.Set) (Kernel, error) {
	k.Factor = cmp.Or(k.Factor, 1)
	if err := checkPositive("a scaled kernel", "the factor", k.Factor); err != nil {
		return nil, err
	}
	return resolveParts(k, d)
}

// Parameters implements [Tunable].
func (k Scaled) Parameters() []Parameter {
	return []Parameter{positive("factor", k.Factor, reach*reach, Effect{Scale: 1 / k.Factor})}
}

// WithParameters implements [Tunable].
func (k Scaled) WithParameters(values []float64) Kernel { return Scaled{k.Kernel, values[0]} }
