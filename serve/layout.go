package serve

import (
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/table"
)

// A layout is tensors seen as a table.
type layout struct {
	names       []string // nil where columns go by position
	rows, width int
	cell        func(i, j int) string
}

// layOut takes a tensor for each column, by name, or else one for all columns, by position.
func (v *version) layOut(inputs []tensor) (layout, error) {
	if t := inputs[0]; len(inputs) == 1 && !v.takes(t.name) {
		rows := 1
		if len(t.shape) > 1 || len(t.shape) == 1 && v.inputs() == 1 {
			rows = t.shape[0]
		}
		width := len(t.elements) / max(1, rows)
		if rows > 0 && width != v.inputs() {
			return layout{}, data.Invalid("input %.80q is no column of the model, and its shape %v is not [rows, %d], for all of them", t.name, t.shape, v.inputs())
		}
		return layout{nil, rows, width, func(i, j int) string { return t.elements[i*width+j] }}, nil
	}
	l := layout{make([]string, len(inputs)), len(inputs[0].elements), len(inputs), func(i, j int) string { return inputs[j].elements[i] }}
	for j, t := range inputs {
		if l.names[j] = t.name; len(t.shape) > 0 && t.shape[0] != len(t.elements) {
			return l, data.Invalid("input %.80q has the shape %v, but a column has one value a row", t.name, t.shape)
		} else if len(t.elements) != l.rows {
			return l, data.Invalid("input %.80q has %d rows, but %.80q has %d", t.name, len(t.elements), inputs[0].name, l.rows)
		}
	}
	return l, nil
}

// takes reports whether the model has an input of that name.
func (v *version) takes(name string) bool {
	same := func(input string) bool { return len(input) == len(name) && strings.EqualFold(input, name) }
	return slices.ContainsFunc(v.summary.Input.Text, same) || slices.ContainsFunc(v.summary.Input.Columns, func(c data.Column) bool { return same(c.Name) })
}

// readSingle returns a function that reads the table if it is one row of exactly the model's inputs.
func (l layout) readSingle(v *version) func(*table.Single) bool {
	return func(s *table.Single) bool {
		// Text has its own place among columns that go by position.
		if l.rows != 1 || l.width != v.inputs() || l.names == nil && len(s.Text) > 0 || l.names != nil && !v.named() {
			return false
		}
		for j := range l.width {
			k := j
			if l.names != nil {
				k = s.Position(l.names[j])
			}
			if k < 0 || !s.SetJSON(k, l.cell(0, j)) {
				return false
			}
		}
		return true
	}
}
