package kernel

import (
	"cmp"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
)

// Integral is the kernel Σ_z κ(x, z)·κ(y, z), where κ is Kernel: [RBF] if left out. It is
// valid whether or not κ is. Where κ(x, z) is p(x|z)·√p(z), it is the joint
// probability of two rows that are independent given a hidden z.
type Integral struct {
	Kernel Kernel `json:"kernel,omitempty"`
	// Z lists the points z. If left out, they are Points training rows at even steps: 256 by default.
	Points int         `json:"points,omitempty"`
	Z      [][]float64 `json:"z,omitempty"`
	// Rows holds the points. Resolve computes it.
	Rows *data.Set `json:"rows,omitempty" spec:"-"`
}

func (k Integral) explicit() Explicit {
	return Explicit{Map: MapFunc(func(x data.Row) []float64 {
		features := make([]float64, k.Rows.Len())
		for z := range features {
			point := k.Rows.Row(z)
			point.ID = -1 // no row of the data, to a white kernel
			features[z] = k.Kernel.Eval(x, point)
		}
		return features
	})}
}

// Eval returns k(x, y).
func (k Integral) Eval(x, y data.Row) float64 { return k.explicit().Eval(x, y) }

// Embed implements [Embedding]. The engine has its own, on the vector path.
func (k Integral) Embed(d *data.Set) (*data.Set, error) {
	if k.Rows.Check() != nil || k.Kernel == nil {
		return nil, data.Invalid("integral: the kernel is not resolved")
	}
	return k.explicit().Embed(d)
}

// Inner implements [Embedding].
func (Integral) Inner() Kernel { return Linear{} }

// WithInner implements [Embedding].
func (k Integral) WithInner(Kernel) Kernel { return k }

// Resolve implements [Resolver].
func (k Integral) Resolve(d *data.Set) (Kernel, error) {
	var err error
	if k.Kernel, err = Resolve(k.Kernel, d); err != nil {
		return nil, err
	}
	switch {
	case k.Points < 0, k.Points > 0 && k.Z != nil:
		return nil, data.Invalid("integral: give either points, from 1, or z")
	case k.Z == nil:
		k.Points = cmp.Or(k.Points, 256)
		chosen := d.Subset(data.Spaced(d.Len(), k.Points))
		k.Rows = &data.Set{X: chosen.X.Compact(), Columns: d.Columns, Numbering: d.Numbering, Text: chosen.Text}
		return k, nil
	}
	for _, z := range k.Z {
		if len(z) != d.X.Width() || !simd.Finite(z) {
			return nil, data.Invalid("integral: each point of z must have %d finite numbers, one for each column", d.X.Width())
		}
	}
	k.Rows, err = data.FromRows(k.Z)
	return k, err
}

// Parameters implements [Tunable]: they are those of κ.
func (k Integral) Parameters() []Parameter { return Parameters(k.Kernel) }

// WithParameters implements [Tunable].
func (k Integral) WithParameters(values []float64) Kernel {
	k.Kernel = With(k.Kernel, values)
	return k
}
