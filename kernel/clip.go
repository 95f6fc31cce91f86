package kernel

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
)

// Clip applies Kernel to rows that are shortened to Length where they are
// longer. It keeps new rows inside the domain of an [InfPoly].
type Clip struct {
	Kernel Kernel `json:"kernel"`
	// Length defaults to 1.4 times that of the longest training row.
	Length float64 `json:"length,omitempty"`
}

// Eval returns Kernel on the shortened rows.
func (k Clip) Eval(x, y data.Row) float64 { return k.Kernel.Eval(k.apply(x), k.apply(y)) }

func (k Clip) apply(row data.Row) data.Row {
	row.Values = slices.Clone(row.Values)
	k.shorten(row.Values)
	return row
}

func (k Clip) shorten(x []float64) {
	if length := floats.Norm(x, 2); length > k.Length {
		floats.Scale(k.Length/length, x)
	}
}

// Inner implements [Embedding].
func (k Clip) Inner() Kernel { return k.Kernel }

// WithInner implements [Embedding].
func (k Clip) WithInner(inner Kernel) Kernel { return Clip{inner, k.Length} }

// Embed implements [Embedding].
func (k Clip) Embed(d *data.Set) (*data.Set, error) {
	x := d.X.Affine(nil, slices.Repeat([]float64{1}, d.X.Width())) // a copy
	for i := range x.Len() {
		k.shorten(x.Row(i).Values)
	}
	return d.WithX(x, d.Columns), nil
}

// Resolve implements [Resolver].
func (k Clip) Resolve(d *data.Set) (Kernel, error) {
	if err := cmp.Or(d.Check(), checkPositive("clip", "length", k.Length)); err != nil {
		return nil, err
	}
	if k.Length == 0 {
		k.Length = Tidy(1.4 * greatestLength(d))
	}
	clipped, err := k.Embed(d)
	if err != nil {
		return nil, err
	}
	k.Kernel, err = Resolve(k.Kernel, clipped)
	return k, err
}

// greatestLength returns the greatest ‖x‖, or 1 where that is 0.
func greatestLength(d *data.Set) (greatest float64) {
	for i := range d.Len() {
		greatest = max(greatest, floats.Norm(d.X.Row(i).Values, 2))
	}
	return cmp.Or(greatest, 1)
}
