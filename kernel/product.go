package kernel

import "github.com/kernfit/kernfit/data"

// Product is the kernel a * b * …, for which rows are alike only if they are so for each factor.
type Product struct {
	Factors []Kernel `json:"factors"`
}

// Eval returns k(x, y).
func (k Product) Eval(x, y data.Row) float64 { return evalComposite(k, x, y) }

// Parts implements [Composite].
func (k Product) Parts() []Kernel { return k.Factors }

// WithParts implements [Composite].
func (k Product) WithParts(parts []Kernel) Kernel { return Product{parts} }

// Rule implements [Composite].
func (k Product) Rule() Rule { return Rule{Join: Multiply} }

// Resolve implements [Resolver].
func (k Product) Resolve(d *data.Set) (Kernel, error) { return resolveParts(k, d) }
