package kernel

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
)

// A Composite is a kernel that combines the values of others on the same two
// rows. The engine keeps it on the vector path, and computes a statistic that
// several parts share only once.
type Composite interface {
	Kernel
	Parts() []Kernel
	// WithParts returns the same combination of other kernels.
	WithParts(parts []Kernel) Kernel
	Rule() Rule
}

// A Rule joins the values of a composite's parts, and then applies steps.
type Rule struct {
	Join  Join
	Steps []Step
}

// A Join is a way to make one value of those of several kernels.
type Join int

// The joins.
const (
	Add      Join = iota
	Multiply      // 1 where there are no parts
	Cosine        // k(x, y)/√(k(x, x)·k(y, y)) of the only part, or 0 where that is 0/0
)

// A Separable kernel is the product, over the columns, of one formula. Its parameters are the formula's.
type Separable interface {
	Kernel
	Factor() Formula
}

func evalComposite(k Composite, x, y data.Row) float64 {
	rule, value := k.Rule(), 0.0
	if rule.Join == Multiply {
		value = 1
	}
	for _, part := range k.Parts() {
		switch v := part.Eval(x, y); {
		case rule.Join == Multiply:
			value *= v
		case rule.Join == Cosine && v != 0:
			value = v / (math.Sqrt(part.Eval(x, x)) * math.Sqrt(part.Eval(y, y)))
		default:
			value += v
		}
	}
	return Form{Steps: rule.Steps}.Map(value)
}

// resolveParts resolves each part by itself, so that only one whose width is left out is rescaled.
func resolveParts(k Composite, d *data.Set) (Kernel, error) {
	if err := cmp.Or(d.Check(), Check(k)); err != nil {
		return nil, err
	}
	parts, mixed := slices.Clone(k.Parts()), ReadsText(k)
	for i, part := range parts {
		rows := *d
		if mixed && !ReadsText(part) {
			rows.Text = nil
		}
		var err error
		if parts[i], err = Resolve(part, &rows); err != nil {
			return nil, err
		}
	}
	return k.WithParts(parts), nil
}

// ReadsText reports whether k, or a kernel inside it, takes text as it is.
func ReadsText(k Kernel) bool {
	if i, ok := k.(Integral); ok {
		return ReadsText(i.Kernel)
	}
	_, reads := k.(interface{ ReadsText() []string })
	return reads || slices.ContainsFunc(inside(k), ReadsText)
}

// Stationary reports whether k is known to be a function of x − y.
func Stationary(k Kernel) bool {
	switch k := k.(type) {
	case Formula:
		return k.Form().Of == SquaredDistance
	case Separable:
		return Stationary(k.Factor())
	case Periodic, White:
		return true
	case Composite, Rescale, Untie, On, ARD:
		return !slices.ContainsFunc(inside(k), func(inner Kernel) bool { return !Stationary(inner) })
	}
	return false
}

// Has reports whether k, or a kernel that it is made of, is a T.
func Has[T Kernel](k Kernel) bool {
	_, is := k.(T)
	return is || slices.ContainsFunc(inside(k), Has[T])
}

// inside returns the kernels that k is directly made of.
func inside(k Kernel) []Kernel {
	switch k := k.(type) {
	case Embedding:
		return []Kernel{k.Inner()}
	case Composite:
		return k.Parts()
	}
	return nil
}

// replaceInside returns k with each of those changed, in order.
func replaceInside(k Kernel, change func(Kernel) Kernel) Kernel {
	switch k := k.(type) {
	case Embedding:
		return k.WithInner(change(k.Inner()))
	case Composite:
		parts := slices.Clone(k.Parts())
		for i, part := range parts {
			parts[i] = change(part)
		}
		return k.WithParts(parts)
	}
	return k
}
