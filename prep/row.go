package prep

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// A RowTransform can also be applied to one row at a time, in memory that it reuses.
type RowTransform interface {
	Transform
	// Before returns a function that transforms a row as Apply does, and passes it to next.
	// It returns nil if it cannot. text names the row's text columns.
	Before(next model.RowFunc, text []string) model.RowFunc
}

// A rowBuilder puts blocks of columns side by side, as [join] does for sets.
type rowBuilder struct {
	sparse bool
	row    data.Vector
	width  int
}

func (b *rowBuilder) reset(sparse bool) {
	*b = rowBuilder{sparse: sparse, row: data.Vector{Values: b.row.Values[:0], Index: b.row.Index[:0]}}
}

// add appends width columns, which hold x.
func (b *rowBuilder) add(x data.Vector, width int) {
	if b.sparse {
		b.row = appendShifted(b.row, x, b.width)
	} else {
		b.row.Values = slices.Grow(b.row.Values, width)[:b.width+width]
		copy(b.row.Values[b.width:], x.Dense(b.row.Values[b.width:]))
	}
	b.width += width
}

func (b *rowBuilder) vector() data.Vector {
	if b.sparse {
		return b.row
	}
	return data.Vector{Values: b.row.Values}
}

// Before implements [RowTransform].
func (Raw) Before(next model.RowFunc, _ []string) model.RowFunc { return next }

// Before implements [RowTransform]. It leaves a row with an unseen category or a far cell to Apply, which gives notice of it, and one with a missing cell among ties.
// The text that it passes on still has all the columns.
func (e *Encoding) Before(next model.RowFunc, text []string) model.RowFunc {
	width, indicators, cells := e.numeric(), 0, make([]int, len(e.Categories))
	for k, c := range e.Categories {
		if cells[k], indicators = slices.Index(text, c.Column), indicators+c.width(); cells[k] < 0 {
			return nil
		}
	}
	var (
		b          rowBuilder
		sentinels  = e.Input.Sentinels()
		used, name = make([]float64, len(e.Used)), []byte(nil)
		one        = data.Vector{Values: []float64{1}, Index: []int32{0}}
		flags      = make([]float64, len(e.Flagged))
		missing    = func(value float64) bool { return math.IsNaN(value) || slices.Contains(sentinels, value) }
	)
	return func(x data.Vector, text []string) *model.Prediction {
		if len(used) > 0 {
			x = pickColumns(used, x, e.Used)
		}
		b.reset(x.Index != nil || len(x.Values) < width || storedSparse(width, len(e.Categories), indicators))
		b.add(x, width)
		for k, value := range b.row.Values {
			switch j := b.vector().Column(k); {
			case missing(value) && e.Ties != nil:
				return nil
			case missing(value) && j < len(e.Fill):
				b.row.Values[k] = e.Fill[j]
			case math.IsInf(value, 0) || e.Extent.far(j, value):
				return nil
			}
		}
		for k, c := range e.Categories {
			name = appendCategory(name[:0], text[cells[k]])
			switch position, known := c.find(text[cells[k]], name); {
			case known:
				one.Index[0] = int32(position)
				b.add(one, c.width())
			case len(name) == 0:
				b.add(data.Vector{}, c.width())
			default:
				return nil
			}
		}
		for k, j := range e.Flagged {
			flags[k] = flag(missing(x.At(j)))
		}
		b.add(data.Vector{Values: flags}, len(flags))
		return next(b.vector(), text)
	}
}

func pickColumns(out []float64, x data.Vector, columns []int) data.Vector {
	for k, j := range columns {
		out[k] = x.At(j)
	}
	return data.Vector{Values: out}
}

// Before implements [RowTransform].
func (n *Narrowing) Before(next model.RowFunc, _ []string) model.RowFunc {
	var out data.Vector
	return func(x data.Vector, text []string) *model.Prediction {
		out = n.appendRow(data.Vector{Values: out.Values[:0], Index: out.Index[:0]}, x)
		return next(out, text)
	}
}

// affineRows returns [data.Matrix.Affine] for one row at a time. Its result is the caller's to change, until the next call.
func affineRows(origin, factor []float64) func(data.Vector) data.Vector {
	var buffer data.Vector
	m := data.NewAffineMap(origin, factor)
	return func(x data.Vector) data.Vector {
		buffer.Index, buffer.Values = buffer.Index[:0], buffer.Values[:0]
		return m.Append(&buffer, x)
	}
}

// Before implements [RowTransform].
func (a *Affine) Before(next model.RowFunc, _ []string) model.RowFunc {
	scale := affineRows(a.Origin, a.Factor)
	return func(x data.Vector, text []string) *model.Prediction { return next(scale(x), text) }
}

// Before implements [RowTransform].
func (c *Compression) Before(next model.RowFunc, text []string) model.RowFunc {
	bent := make([]float64, len(c.Spread))
	shift, next := affineRows(c.Median, c.factors()), c.Then.Before(next, text)
	return func(x data.Vector, text []string) *model.Prediction {
		x = shift(x)
		c.bend(x.Values, x.Index, 0, bent)
		return next(x, text)
	}
}

// Before implements [RowTransform].
func (p *Projection) Before(next model.RowFunc, _ []string) model.RowFunc {
	scale, axes := affineRows(p.Scale.Origin, p.Scale.Factor), p.Axes.Len()
	z, out := make([]float64, len(p.Mixed)), make([]float64, axes+len(p.Passed))
	return func(x data.Vector, text []string) *model.Prediction {
		x = scale(x)
		pickColumns(z, x, p.Mixed)
		for k := range axes {
			out[k] = p.Axes.RowDot(k, z)
		}
		pickColumns(out[axes:], x, p.Passed)
		return next(data.Vector{Values: out}, text)
	}
}

// Before implements [RowTransform].
func (m *Monomials) Before(next model.RowFunc, _ []string) model.RowFunc {
	var out data.Vector
	width := int(monomials(m.Width, m.Degree)) - 1
	add := func(j int, value float64) {
		out.Index, out.Values = append(out.Index, int32(j)), append(out.Values, value)
	}
	return func(x data.Vector, text []string) *model.Prediction {
		out.Index, out.Values = out.Index[:0], out.Values[:0]
		x, _ = x.Split(m.Width)
		m.products(x, 0, m.Degree, 1, width, add)
		return next(out, text)
	}
}

// Before implements [RowTransform]. Cutting a text into terms takes a few allocations.
func (vs *Vocabularies) Before(next model.RowFunc, text []string) model.RowFunc {
	cells := make([]int, len(vs.Parts))
	for k, v := range vs.Parts {
		if cells[k] = slices.Index(text, v.Column); cells[k] < 0 {
			return nil
		}
		v.index()
	}
	var (
		b     rowBuilder
		terms data.Vector
	)
	return func(x data.Vector, text []string) *model.Prediction {
		b.reset(true)
		b.add(x, vs.Width)
		for k, v := range vs.Parts {
			terms = v.appendCell(data.Vector{Values: terms.Values[:0], Index: terms.Index[:0]}, text[cells[k]])
			b.add(terms, len(v.Terms))
		}
		return next(b.vector(), text)
	}
}
