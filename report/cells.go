package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/chart"
	"github.com/kernfit/kernfit/internal/words"
)

// widest is the most columns that are held densely, to be varied or shuffled.
const widest = 1024

// cells holds some rows by column, in the user's own units, so that a picture can ask the model what if one were different.
type cells struct {
	schema  data.Schema
	rows    int
	numbers [][]float64
	text    []data.TextColumn
}

func newCells(schema data.Schema, d *data.Set) *cells {
	if schema.Width > widest {
		return nil
	}
	c := &cells{schema: schema, rows: d.Len(), text: d.Text}
	for j := range schema.Width {
		c.numbers = append(c.numbers, each(upTo(c.rows), func(i int) float64 { return d.X.Row(i).At(j) }))
	}
	return c
}

// set returns the rows as a model takes them.
func (c *cells) set() *data.Set {
	values := make([]float64, c.rows*len(c.numbers))
	for j, column := range c.numbers {
		for i, x := range column {
			values[i*len(c.numbers)+j] = x
		}
	}
	x, _ := data.NewDense(c.rows, len(c.numbers), values) // the shapes fit
	return &data.Set{X: x, Columns: c.schema.Columns, Numbering: c.schema.Numbering, Text: c.text}
}

// subset copies some rows, which may repeat.
func (c *cells) subset(rows []int) *cells {
	return &cells{
		schema: c.schema, rows: len(rows),
		numbers: each(c.numbers, func(column []float64) []float64 { return pick(column, rows) }),
		text: each(c.text, func(t data.TextColumn) data.TextColumn {
			return data.TextColumn{Name: t.Name, Values: pick(t.Values, rows)}
		}),
	}
}

// typical returns one row with the median of each numeric column, and the commonest cell of each other.
func (c *cells) typical() *cells {
	row := c.subset([]int{0})
	for j, column := range c.numbers {
		row.numbers[j][0] = median(column)
	}
	for k, column := range c.text {
		counts, commonest := map[string]int{}, &row.text[k].Values[0]
		for _, cell := range column.Values {
			if counts[cell]++; counts[cell] > counts[*commonest] {
				*commonest = cell
			}
		}
	}
	return row
}

// slice returns typical rows but for some numeric columns, which get the given values.
func (c *cells) slice(columns []int, values ...[]float64) *data.Set {
	rows := c.typical().subset(make([]int, len(values[0])))
	for k, j := range columns {
		rows.numbers[j] = values[k]
	}
	return rows.set()
}

// held says where a slice along some columns holds the others, or nothing if there are none.
func (c *cells) held(columns ...int) string {
	row := c.typical().set()
	var parts []string
	for j := range c.width() {
		if !slices.Contains(columns, j) {
			parts = append(parts, c.name(j)+" = "+cellText(row, 0, j))
		}
	}
	switch {
	case parts == nil:
		return ""
	case len(parts) > 3:
		return fmt.Sprintf("Slice with the other %s at their typical values", words.Count(len(parts), "column"))
	}
	return "Slice at " + strings.Join(parts, ", ")
}

// width counts the numeric columns and then those of text, as all positions here do.
func (c *cells) width() int { return len(c.numbers) + len(c.text) }

func (c *cells) name(j int) string { return inputName(c.schema, j) }

func inputName(schema data.Schema, j int) string {
	if j >= schema.Width {
		return schema.Text[j-schema.Width]
	}
	name := (&data.Set{Columns: schema.Columns, Numbering: schema.Numbering}).ColumnName(j)
	if schema.Columns == nil {
		return "column " + name
	}
	return name
}

// axis returns the range of numeric column j.
func (c *cells) axis(j int) chart.Axis {
	axis := chart.Bulk(c.name(j), c.numbers[j])
	if isDate(c.schema.Columns, j) {
		axis.Unit = chart.Days
	}
	return axis
}

func isDate(columns []data.Column, j int) bool { return columns != nil && columns[j].Kind == data.Date }

// cellText returns input j of row i for people to read.
func cellText(d *data.Set, i, j int) string {
	if j >= d.X.Width() {
		return cmp.Or(words.Clip(d.Text[j-d.X.Width()].Values[i], words.WidestName), "missing")
	}
	return valueText(d.X.Row(i).At(j), isDate(d.Columns, j))
}

func valueText(x float64, date bool) string {
	switch {
	case math.IsNaN(x):
		return "missing"
	case date:
		return words.Date(x)
	case len(words.Exact(x)) <= 7:
		return words.Exact(x)
	}
	return words.Rounded(x)
}

// checkColumns refuses a choice of columns that cannot be drawn.
func (s *study) checkColumns() error {
	names := s.options.Columns
	if len(names) > 2 || len(names) == 2 && s.column(names[0]) == s.column(names[1]) && s.column(names[0]) >= 0 {
		return data.Invalid("a picture has room for one column or two different ones, and not for %s", words.Listing(names))
	}
	if len(names) > 0 && s.input.Width > widest {
		return data.Invalid("a model of more than %s is not drawn along single ones", words.Count(widest, "column"))
	}
	for _, name := range names {
		if s.column(name) < 0 {
			numeric := each(upTo(s.input.Width), func(j int) string { return inputName(s.input, j) })
			return data.Invalid("the model has no numeric input %q to draw along; it has %s", name, cmp.Or(words.Listing(numeric), "none"))
		}
	}
	return nil
}

// column returns the position of a numeric input, or −1.
func (s *study) column(name string) int {
	return slices.IndexFunc(upTo(s.input.Width), func(j int) bool {
		return inputName(s.input, j) == name || s.input.Columns == nil && inputName(s.input, j) == "column "+name
	})
}

// along returns up to two numeric columns to draw along: those asked for, or else those that matter most.
func (s *study) along() []int {
	if s.options.Columns != nil {
		return each(s.options.Columns, s.column)
	}
	if s.cells == nil || s.precomputed() {
		return nil
	}
	order := each(s.relevance, func(r relevance) int { return r.column })
	if s.relevance == nil {
		order = upTo(s.input.Width)
	}
	// A column of 0 and 1 has nothing between its ends, so it comes last.
	var rich, poor []int
	for _, j := range order {
		if j >= s.input.Width {
			continue
		}
		switch levels := len(slices.Compact(present(s.cells.numbers[j]))); {
		case levels > 2:
			rich = append(rich, j)
		case levels == 2:
			poor = append(poor, j)
		}
	}
	columns := slices.Concat(rich, poor)
	return columns[:min(2, len(columns))]
}
