package table

import (
	"slices"

	"github.com/kernfit/kernfit/data"
)

// castByPosition serves a model, or a file, whose columns have no names.
func (c *casting) castByPosition(schema *data.Schema) {
	free := c.positioned(schema)
	if schema.Header != nil {
		names := make([]string, len(c.names))
		layout := layoutOf(schema, len(free))
		if layout == nil {
			c.fail(" has %d columns, but the model was fitted on %d, by position", len(free), len(schema.Header))
			return
		}
		for k, name := range layout {
			names[free[k]] = name
		}
		c.index = newNameIndex(names)
		c.castByName(schema)
		return
	}
	width := schema.Inputs()
	if c.inputsAmong(schema, free) == nil {
		c.fail(" has %d columns, but the model takes %d by position, and then perhaps a target; remove the others", len(free), width)
		return
	}
	c.inputs = schemaInputs(schema)
	for k, f := range c.inputs {
		f.column = free[k]
	}
	if len(free) > width && !c.options.NoTarget {
		c.target = c.one(free[width:], undecided)
	}
}

// positioned returns the columns that count by position. A kept one may be the model's own or an extra, as the width of the table shows.
func (c *casting) positioned(schema *data.Schema) []int {
	var own []*field
	apart := c.free()
	among := slices.Clone(apart)
	for _, f := range c.kept {
		if c.mayServe(f) && (len(schema.Text) > 0 || c.tallies[f.column].kind != textKind) {
			own, among = append(own, f), append(among, f.column)
		}
	}
	slices.Sort(among)
	inputs := c.inputsAmong(schema, among)
	k := slices.IndexFunc(own, func(f *field) bool { return slices.Contains(inputs, f.column) })
	switch {
	case inputs == nil:
		return apart
	case k >= 0 && c.inputsAmong(schema, apart) != nil:
		c.fail(": the model takes its columns by position, and the kept column %s may or may not be one of them; "+
			"if it is not, name it in --ignore too, and if it is, name the column of the target in --ignore", own[k].name)
	}
	return among
}

// inputsAmong returns those of some columns that would be the model's inputs, or nil if they are too few or too many.
func (c *casting) inputsAmong(schema *data.Schema, columns []int) (inputs []int) {
	if width := schema.Inputs(); schema.Header == nil {
		if len(columns) != width && (len(columns) != width+1 || c.target != nil) {
			return nil
		}
		return columns[:width]
	}
	wanted := newNameIndex(schema.Names())
	for k, name := range layoutOf(schema, len(columns)) {
		if wanted.exact[name] != nil {
			inputs = append(inputs, columns[k])
		}
	}
	return inputs
}
