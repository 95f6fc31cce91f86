package kernel

import (
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// A Map gives each row the same number of features. It must be safe for concurrent
// use. To be saved with a model, its type needs a name from model.Register.
type Map interface {
	Features(x data.Row) []float64
}

// MapFunc makes a map of a function.
type MapFunc func(x data.Row) []float64

// Features returns f(x).
func (f MapFunc) Features(x data.Row) []float64 { return f(x) }

// Explicit is Kernel on the features Φ that Map gives. Kernel defaults to
// [Linear], for Φ(x)·Φ(y), and [Bilinear] makes that Φ(x)ᵀMΦ(y).
type Explicit struct {
	Map    Map    `json:"map"`
	Kernel Kernel `json:"kernel,omitempty"`
}

// Eval returns k(x, y).
func (k Explicit) Eval(x, y data.Row) float64 {
	x.Vector, y.Vector = data.Vector{Values: k.Map.Features(x)}, data.Vector{Values: k.Map.Features(y)}
	return k.Inner().Eval(x, y)
}

// Embed implements [Embedding].
func (k Explicit) Embed(d *data.Set) (*data.Set, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	if f, isFunc := k.Map.(MapFunc); k.Map == nil || isFunc && f == nil {
		return nil, data.Invalid("an explicit kernel needs a map")
	}
	width := 0
	if d.Len() > 0 {
		width = len(k.Map.Features(d.Row(0)))
	}
	values := simd.Make[float64](d.Len() * width)
	err := par.TryRanges(d.Len(), par.Grain(16*width), func(from, to int) error {
		for i := from; i < to; i++ {
			if err := setFeatures(values[i*width:][:width], k.Map, d, i); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return withFeatures(d, width, values)
}

// Inner implements [Embedding].
func (k Explicit) Inner() Kernel {
	if k.Kernel == nil {
		return Linear{}
	}
	return k.Kernel
}

// WithInner implements [Embedding].
func (k Explicit) WithInner(inner Kernel) Kernel { return Explicit{k.Map, inner} }

// Resolve implements [Resolver].
func (k Explicit) Resolve(d *data.Set) (Kernel, error) {
	mapped, err := k.Embed(d)
	if err != nil {
		return nil, err
	}
	k.Kernel, err = Resolve(k.Inner(), mapped)
	return k, err
}
