package mercer

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// A subject is a resolved kernel, and the space of rows that it is examined on.
type subject struct {
	kernel kernel.Kernel
	rows   *data.Set
	given  bool // the rows are the user's
	// centre and spread say where points are generated. They are nil for a kernel that takes more than numbers, or too many.
	centre, spread []float64
}

// Points are generated for up to maxColumns, and differ in the first variedColumns.
const maxColumns, variedColumns = 1024, 8

func newSubject(k kernel.Kernel, d *data.Set) (s *subject, err error) {
	s = &subject{rows: d, given: d != nil}
	if !s.given {
		s.rows = generateRows(k)
	}
	if _, byID := k.(kernel.Precomputed); byID && !s.given {
		return nil, data.Invalid("a precomputed kernel needs its matrix as the data")
	}
	if s.rows, err = s.rows.ForTraining(false); err != nil {
		return nil, err
	}
	if err := s.rows.CheckFinite(); err != nil {
		return nil, err
	}
	if s.kernel, err = kernel.Resolve(k, s.rows); err != nil {
		return nil, err
	}
	if _, byID := k.(kernel.Precomputed); byID || len(s.rows.Text) > 0 || s.rows.X.Width() > maxColumns {
		return s, nil
	}
	s.centre, s.spread = s.rows.X.Spreads(s.rows.Weights)
	for j, spread := range s.spread {
		if s.centre[j], s.spread[j] = kernel.Tidy(s.centre[j]), math.Exp2(math.Round(math.Log2(spread))); !s.given || spread == 0 {
			s.centre[j], s.spread[j] = 0, 1
		}
	}
	return s, nil
}

// point returns the centre, with these offsets in its first columns.
func (s *subject) point(offsets ...float64) []float64 {
	x := slices.Clone(s.centre)
	for j, offset := range offsets {
		x[j] += offset
	}
	return x
}

// along returns the centre, moved in one column.
func (s *subject) along(column int, offset float64) []float64 {
	return s.point(append(make([]float64, column), offset)...)
}

// eval returns the kernel of two points, which are one row only if they are equal.
func (s *subject) eval(x, y []float64) float64 {
	return s.kernel.Eval(data.Row{Vector: data.Vector{Values: x}}, data.Row{Vector: data.Vector{Values: y}})
}

// generateRows returns rows from 0 to 1 with the columns that k speaks of, or three, and texts if it reads them.
func generateRows(k kernel.Kernel) *data.Set {
	const rows, letters = 60, "acgt"
	var c columns
	c.collect(k)
	if c.width == 0 && len(c.names) == 0 {
		c.width = 3
	}
	if kernel.ReadsText(k) && len(c.texts) == 0 {
		c.texts = []string{"text"}
	}
	d, random := &data.Set{Prepared: true}, rand.New(rand.NewPCG(1, 2))
	for j := range max(c.width, len(c.names)) {
		name := strconv.Itoa(j + 1)
		if j < len(c.names) {
			name = c.names[j]
		}
		d.Columns = append(d.Columns, data.Column{Name: name})
	}
	values := make([]float64, rows*len(d.Columns))
	for at := range values {
		values[at] = random.Float64()
	}
	d.X, _ = data.NewDense(rows, len(d.Columns), values) // the shapes fit
	for _, name := range c.texts {
		column := data.TextColumn{Name: name}
		for range rows {
			text := make([]byte, 40+random.IntN(30))
			for at := range text {
				text[at] = letters[random.IntN(len(letters))]
			}
			column.Values = append(column.Values, string(text))
		}
		d.Text = append(d.Text, column)
	}
	return d
}

// columns is what a kernel's settings say of its input.
type columns struct {
	width        int
	names, texts []string
}

func (c *columns) collect(k kernel.Kernel) {
	switch k := k.(type) {
	case kernel.On:
		list := &c.names
		if kernel.ReadsText(k.Kernel) {
			list = &c.texts
		}
		for _, name := range k.Columns {
			if !slices.Contains(*list, name) {
				*list = append(*list, name)
			}
		}
	case kernel.ARD:
		c.width = max(c.width, len(k.Length))
	case kernel.Bilinear:
		c.width = max(c.width, len(k.M))
	case kernel.Integral:
		if c.collect(k.Kernel); len(k.Z) > 0 {
			c.width = max(c.width, len(k.Z[0]))
		}
	case kernel.Embedding:
		c.collect(k.Inner())
	case kernel.Composite:
		for _, part := range k.Parts() {
			c.collect(part)
		}
	}
}
