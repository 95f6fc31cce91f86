package kernel

import "github.com/kernfit/kernfit/data"

// Normalized is k(x, y)/√(k(x, x)·k(y, y)), the cosine between the features of
// Kernel. It makes long and short texts comparable. A row without features gives 0.
type Normalized struct {
	Kernel Kernel `json:"kernel"`
}

// Eval returns k(x, y).
func (k Normalized) Eval(x, y data.Row) float64 { return evalComposite(k, x, y) }

// Parts implements [Composite].
func (k Normalized) Parts() []Kernel { return []Kernel{k.Kernel} }

// WithParts implements [Composite].
func (k Normalized) WithParts(parts []Kernel) Kernel { return Normalized{parts[0]} }

// Rule implements [Composite].
func (k Normalized) Rule() Rule { return Rule{Join: Cosine} }

// Resolve implements [Resolver].
func (k Normalized) Resolve(d *data.Set) (Kernel, error) { return resolveParts(k, d) }
