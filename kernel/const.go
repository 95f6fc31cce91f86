package kernel

import "github.com/kernfit/kernfit/data"

// Const is the kernel 1, which stands for an unknown offset. [Scaled] gives it another value.
type Const struct{}

// Eval returns 1.
func (Const) Eval(_, _ data.Row) float64 { return 1 }

// Parts implements [Composite]: a constant is the product of nothing.
func (Const) Parts() []Kernel { return nil }

// WithParts implements [Composite].
func (k Const) WithParts([]Kernel) Kernel { return k }

// Rule implements [Composite].
func (Const) Rule() Rule { return Rule{Join: Multiply} }
