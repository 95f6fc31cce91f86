package kernel

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
)

// ARD is the Gaussian kernel with a length for each column: exp(−½ Σ (xⱼ − yⱼ)²/Lengthⱼ²).
// Learning them is automatic relevance determination, since a column that does
// not matter gets a long one. An infinite length leaves its column out.
type ARD struct {
	// Kernel, if set, takes the place of the Gaussian on the columns xⱼ/Lengthⱼ.
	// It must be a [Formula] of the distance or the dot product. Its width defaults to 1.
	Kernel Kernel `json:"kernel,omitempty"`
	// Length has a value for each column, or one for all. It defaults to
	// the lengths that make the kernel equal to the default [RBF].
	Length []float64 `json:"length,omitempty"`
	// Origin is subtracted first, so that an offset costs a distance no digits. Resolve computes it.
	Origin []float64 `json:"origin,omitempty" spec:"-"`
}

// Eval returns k(x, y).
func (k ARD) Eval(x, y data.Row) float64 { return k.AsRescale().Eval(x, y) }

// AsRescale returns the same kernel as a map of the columns.
func (k ARD) AsRescale() Rescale {
	r := Rescale{Kernel: k.Inner(), Origin: k.Origin, Factor: make([]float64, len(k.Length))}
	if r.Origin == nil {
		r.Origin = make([]float64, len(k.Length))
	}
	for j, length := range k.Length {
		r.Factor[j] = 1 / length
	}
	return r
}

// Embed implements [Embedding].
func (k ARD) Embed(d *data.Set) (*data.Set, error) { return k.AsRescale().Embed(d) }

// Inner implements [Embedding].
func (k ARD) Inner() Kernel {
	if k.Kernel == nil {
		return RBF{Length: 1}.Form()
	}
	if own := ownParameters(k.Kernel); len(own) > 0 && !own[0].Fixed {
		own[0].Value = 1
		return k.Kernel.(Tunable).WithParameters(Values(own))
	}
	return k.Kernel
}

// WithInner implements [Embedding].
func (k ARD) WithInner(inner Kernel) Kernel {
	if k.Kernel != nil {
		k.Kernel = inner
	}
	return k
}

// Resolve implements [Resolver].
func (k ARD) Resolve(d *data.Set) (Kernel, error) {
	formula, ok := k.Inner().(Formula)
	if !ok || formula.Form().Of > SquaredDistance {
		return nil, data.Invalid("ard takes a kernel of the distance or of the dot product, such as matern or linear")
	}
	if _, linear := formula.(Linear); !linear && formula.Form().Of == Dot && len(k.Length) == 0 && !d.Prepared {
		return Rescale{Kernel: k}.Resolve(d) // an offset would swamp the products
	}
	units := Rescale{Kernel: formula}
	columns, err := units.measure(d)
	if err == nil {
		units.Kernel, err = units.resolveInner(d)
	}
	if err != nil {
		return nil, err
	}
	width := d.X.Width()
	if k.Origin = nil; formula.Form().Of == SquaredDistance {
		k.Origin = units.Origin
	}
	switch len(k.Length) {
	case 0:
		common := columns.sizeAfter(units, SquaredDistance) / math.Sqrt2
		k.Length = make([]float64, width)
		for j, factor := range units.Factor {
			k.Length[j] = Tidy(common / factor)
		}
	case 1:
		k.Length = slices.Repeat(k.Length, width)
	case width:
	default:
		return nil, data.Invalid("ard: there are %d lengths for %d columns, counting one for each category", len(k.Length), width)
	}
	if j := slices.IndexFunc(k.Length, func(length float64) bool { return !(length > 0) }); j >= 0 {
		return nil, data.Invalid("ard: the length of column %s is %v; it must be above 0", d.ColumnName(j), k.Length[j])
	}
	return k.WithInner(units.Kernel), nil
}

// Parameters implements [Tunable].
func (k ARD) Parameters() []Parameter {
	all := make([]Parameter, len(k.Length))
	for j, length := range k.Length {
		all[j] = positive("length", length, reach)
	}
	return all
}

// WithParameters implements [Tunable].
func (k ARD) WithParameters(values []float64) Kernel {
	k.Length = slices.Clone(values)
	return k
}

// Range gives a search lengths to try, around those of the columns.
func (k ARD) Range(string) (values []float64) {
	finite := slices.DeleteFunc(slices.Clone(k.Length), func(length float64) bool { return math.IsInf(length, 1) })
	if len(finite) == 0 {
		return nil
	}
	const margin = 16
	for length := margin * slices.Max(finite); length > slices.Min(finite)/margin; length /= 2 {
		values = append(values, Tidy(length))
	}
	return values
}

// Tangents implements [Warp].
func (k ARD) Tangents(d *data.Set) []Tangent {
	r, tangents := k.AsRescale(), make([]Tangent, len(k.Length))
	for j, factor := range r.Factor {
		tangents[j] = Tangent{j, j, make([]float64, d.Len())}
		for i := range d.Len() {
			tangents[j].Values[i] = (r.Origin[j] - d.X.Row(i).At(j)) * factor * factor
		}
	}
	return tangents
}
