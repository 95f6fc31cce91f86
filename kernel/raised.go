package kernel

import (
	"cmp"

	"github.com/kernfit/kernfit/data"
)

// Raised is Kernel^Degree, which holds the products of up to Degree of its features. Degree defaults to 2.
type Raised struct {
	Kernel Kernel `json:"kernel"`
	Degree int    `json:"degree,omitempty"`
}

// Eval returns k(x, y).
func (k Raised) Eval(x, y data.Row) float64 { return evalComposite(k, x, y) }

// Parts implements [Composite].
func (k Raised) Parts() []Kernel { return []Kernel{k.Kernel} }

// WithParts implements [Composite].
func (k Raised) WithParts(parts []Kernel) Kernel { return Raised{parts[0], k.Degree} }

// Rule implements [Composite].
func (k Raised) Rule() Rule { return Rule{Steps: []Step{Power{k.Degree}}} }

// Resolve implements [Resolver].
func (k Raised) Resolve(d *data.Set) (Kernel, error) {
	if k.Degree = cmp.Or(k.Degree, 2); k.Degree < 0 {
		return nil, data.Invalid("the power of a kernel is %d; it must be at least 1", k.Degree)
	}
	return resolveParts(k, d)
}
