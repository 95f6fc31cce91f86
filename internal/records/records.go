// Package records writes rows of output, such as predictions, as CSV or JSON, for the commands and the server alike.
package records

import (
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/words"
)

// A Column holds users' text or numbers: one of the two functions is set, and is safe for concurrent use. NaN is no value.
type Column struct {
	Name   string
	Text   func(i int) string
	Number func(i int) float64
	// numericName marks a name that is made of numbers, such as -1_vs_1, and needs no guard.
	numericName bool
}

// A List is rows of output.
type List struct {
	Rows    int
	Columns []Column
}

// AddText adds a column of text.
func (r *List) AddText(name string, text func(i int) string) {
	r.Columns = append(r.Columns, Column{Name: name, Text: text})
}

// AddNumbers adds a column of numbers.
func (r *List) AddNumbers(name string, number func(i int) float64) {
	r.Columns = append(r.Columns, Column{Name: name, Number: number})
}

// AddOfKind adds a column of numbers. Dates are written as a table would have them, to the second.
func (r *List) AddOfKind(kind data.Kind, name string, number func(i int) float64) {
	if kind != data.Date {
		r.AddNumbers(name, number)
		return
	}
	r.AddText(name, func(i int) string {
		if days := number(i); words.Finite(days) {
			return words.Date(days)
		}
		return ""
	})
}

// AddValues adds a column for each name, from values that hold one row after another, unless they are nil.
func (r *List) AddValues(values []float64, prefix string, names ...string) {
	if values == nil {
		return
	}
	for k, name := range names {
		r.AddNumbers(prefix+name, func(i int) float64 { return values[i*len(names)+k] })
	}
}

// Distinct returns columns of the input, with input_ before each name that r already has.
func (r List) Distinct(input List) []Column {
	taken := map[string]bool{}
	for _, c := range r.Columns {
		taken[c.Name] = true
	}
	var columns []Column
	for _, c := range input.Columns {
		for taken[c.Name] {
			c.Name = "input_" + c.Name
		}
		taken[c.Name], columns = true, append(columns, c)
	}
	return columns
}

// Prepend puts columns of the input first.
func (r *List) Prepend(input List) { r.Columns = append(r.Distinct(input), r.Columns...) }

// Subset returns the given rows, in the given order.
func (r List) Subset(rows []int) List {
	subset := List{Rows: len(rows)}
	for _, c := range r.Columns {
		if c.Text != nil {
			subset.AddText(c.Name, func(k int) string { return c.Text(rows[k]) })
		} else {
			subset.AddNumbers(c.Name, func(k int) float64 { return c.Number(rows[k]) })
		}
	}
	return subset
}
