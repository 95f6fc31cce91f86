package kernel

import "github.com/kernfit/kernfit/data"

// Exponential is exp(Kernel), which holds all powers of it.
type Exponential struct {
	Kernel Kernel `json:"kernel"`
}

// Eval returns k(x, y).
func (k Exponential) Eval(x, y data.Row) float64 { return evalComposite(k, x, y) }

// Parts implements [Composite].
func (k Exponential) Parts() []Kernel { return []Kernel{k.Kernel} }

// WithParts implements [Composite].
func (k Exponential) WithParts(parts []Kernel) Kernel { return Exponential{parts[0]} }

// Rule implements [Composite].
func (k Exponential) Rule() Rule { return Rule{Steps: []Step{Exp{1}}} }

// Resolve implements [Resolver].
func (k Exponential) Resolve(d *data.Set) (Kernel, error) { return resolveParts(k, d) }
