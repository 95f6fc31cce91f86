package kernel

import "github.com/kernfit/kernfit/data"

// Sum is the kernel a + b + …: a function that is the sum of independent parts.
type Sum struct {
	Terms []Kernel `json:"terms"`
}

// Eval returns k(x, y).
func (k Sum) Eval(x, y data.Row) float64 { return evalComposite(k, x, y) }

// Parts implements [Composite].
func (k Sum) Parts() []Kernel { return k.Terms }

// WithParts implements [Composite].
func (k Sum) WithParts(parts []Kernel) Kernel { return Sum{parts} }

// Rule implements [Composite].
func (k Sum) Rule() Rule { return Rule{Join: Add} }

// Resolve implements [Resolver]. Beside a rescaled term, a bare [Linear] is
// rescaled too: in the columns' own units it would drown the other or vanish.
func (k Sum) Resolve(d *data.Set) (Kernel, error) {
	if len(k.Terms) == 0 {
		return nil, data.Invalid("a sum of kernels needs a term")
	}
	resolved, err := resolveParts(k, d)
	if err != nil {
		return nil, err
	}
	terms := resolved.(Sum).Terms
	for _, sibling := range terms {
		if rescaled, ok := sibling.(Rescale); ok {
			for i, term := range terms {
				if _, linear := term.(Linear); linear {
					terms[i] = rescaled.WithInner(term)
				}
			}
		}
	}
	return resolved, nil
}
