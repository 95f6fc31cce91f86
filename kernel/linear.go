package kernel

import "github.com/kernfit/kernfit/data"

// Linear is the kernel x·y. Models with it are one weight per column, and take
// time linear in the non-zeros. Choose it for text and other very wide data.
type Linear struct{}

// Eval returns x·y.
func (Linear) Eval(x, y data.Row) float64 { return x.Dot(y.Vector) }

// Form implements [Formula].
func (Linear) Form() Form { return Form{Of: Dot} }
