package kernel

import (
	"slices"

	"github.com/kernfit/kernfit/data"
)

// Untie applies Kernel to rows with one more column for each that closely follows others:
// how far it strays from them. A row whose values are each usual, but not together, is then far from the rest.
type Untie struct {
	Kernel Kernel `json:"kernel"`
	// Ties is the result of [FindTies], which Resolve computes.
	Ties *data.Matrix `json:"ties,omitempty" spec:"-"`
}

// ResolveForNovelty is [Resolve] for a model that flags novel rows. It puts an
// [Untie] around a kernel of distances that leaves out its width, if d has ties.
func ResolveForNovelty(k Kernel, d *data.Set) (Kernel, error) {
	if k == nil {
		k = RBF{}
	}
	resolved, err := Resolve(k, d)
	_, formula := k.(Formula)
	if _, rescaled := resolved.(Rescale); err != nil || !formula || !rescaled || !Stationary(k) || FindTies(d) == nil {
		return resolved, err
	}
	return Untie{Kernel: k}.Resolve(d)
}

// Eval returns Kernel on the untied rows.
func (k Untie) Eval(x, y data.Row) float64 {
	x.Vector, y.Vector = k.Apply(x.Vector, new(data.Vector)), k.Apply(y.Vector, new(data.Vector))
	return k.Kernel.Eval(x, y)
}

// Apply returns the image of one row, which may be in buffer's memory.
func (k Untie) Apply(x data.Vector, buffer *data.Vector) data.Vector {
	if k.Ties == nil {
		return x
	}
	width := k.Ties.Width()
	image := slices.Grow(buffer.Values[:0], width+k.Ties.Len())[:width]
	copy(image, x.Dense(image))
	for t := range k.Ties.Len() {
		image = append(image, k.Ties.RowDot(t, image))
	}
	buffer.Values = image
	return data.Vector{Values: image}
}

// Inner implements [Embedding].
func (k Untie) Inner() Kernel { return k.Kernel }

// WithInner implements [Embedding].
func (k Untie) WithInner(inner Kernel) Kernel { return Untie{inner, k.Ties} }

// Embed implements [Embedding].
func (k Untie) Embed(d *data.Set) (*data.Set, error) {
	if k.Ties == nil {
		return d, nil
	}
	var buffer data.Vector
	width := k.Ties.Width() + k.Ties.Len()
	values := make([]float64, 0, d.Len()*width)
	for i := range d.Len() {
		values = append(values, k.Apply(d.X.Row(i), &buffer).Values...)
	}
	x, err := data.NewDense(d.Len(), width, values)
	if d.Columns == nil {
		return d.WithX(x, nil), err
	}
	return d.WithX(x, slices.Concat(d.Columns, slices.Repeat([]data.Column{{Name: "tie"}}, k.Ties.Len()))), err
}

// Resolve implements [Resolver]. It rescales rows that are not Prepared.
func (k Untie) Resolve(d *data.Set) (Kernel, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	if !d.Prepared {
		return Rescale{Kernel: k}.Resolve(d)
	}
	k.Ties = FindTies(d)
	untied, err := k.Embed(d)
	if err != nil {
		return nil, err
	}
	k.Kernel, err = Resolve(k.Kernel, untied)
	return k, err
}
