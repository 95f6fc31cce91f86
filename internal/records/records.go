// Package records writes rows of output, such as predictions, as CSV or JSON, for the commands and the server alike.
package records

import (
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/rawjson"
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

// WriteCSV writes the rows, after their header if asked. For a terminal, control characters are spelled out.
func (r List) WriteCSV(w io.Writer, header, terminal bool) error {
	safe := inert
	if terminal {
		safe = func(cell string) string { return words.Printable(inert(cell)) }
	}
	// A long list is formatted in parts, several at a time on all threads.
	const partCells, most = 1 << 12, 32
	grain := 1 + partCells/max(1, len(r.Columns))
	if r.Rows <= grain {
		return r.writeRows(w, header, 0, r.Rows, safe)
	}
	parts := make([]bytes.Buffer, most)
	for first := 0; first < r.Rows; first += most * grain {
		par.Ranges(min(most*grain, r.Rows-first), grain, func(from, to int) {
			_ = r.writeRows(&parts[from/grain], header && first+from == 0, first+from, first+to, safe) // a Buffer never fails
		})
		for k := range parts {
			if _, err := parts[k].WriteTo(w); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r List) writeRows(w io.Writer, header bool, from, to int, safe func(string) string) error {
	out, cells := csv.NewWriter(w), make([]string, len(r.Columns))
	if header {
		for j, c := range r.Columns {
			if cells[j] = c.Name; !c.numericName {
				cells[j] = safe(c.Name)
			}
		}
		if err := out.Write(cells); err != nil {
			return err
		}
	}
	for i := from; i < to; i++ {
		for j, c := range r.Columns {
			if c.Text != nil {
				cells[j] = safe(c.Text(i))
			} else if x := c.Number(i); math.IsNaN(x) {
				cells[j] = ""
			} else {
				cells[j] = words.Exact(x)
			}
		}
		if err := out.Write(cells); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// inert puts an apostrophe before text that a spreadsheet would take for a
// formula. A number and a lone sign are none.
func inert(cell string) string {
	text := strings.TrimLeft(cell, " \t\r\n")
	if len(text) < 2 || !strings.ContainsAny(text[:1], "=+-@") || isNumber(text) {
		return cell
	}
	return "'" + cell
}

func isNumber(text string) bool {
	x, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return err == nil && !math.IsInf(x, 0)
}

// WriteObjects writes each row as a JSON object on a line of its own. All but a first row follow a comma.
func (r List) WriteObjects(w io.Writer, first bool) error {
	appendObject, text := r.objects(), make([]byte, 0, 48*len(r.Columns))
	for i := range r.Rows {
		if i > 0 || !first {
			text = append(text, ',')
		}
		text = appendObject(append(text, "\n    "...), i)
	}
	_, err := w.Write(text)
	return err
}

// WriteLines writes the rows as JSON Lines.
func (r List) WriteLines(w io.Writer) error {
	appendObject := r.objects()
	var text []byte
	for i := range r.Rows {
		text = append(appendObject(text, i), '\n')
	}
	_, err := w.Write(text)
	return err
}

// objects returns a function that appends row i as a JSON object.
func (r List) objects() func(text []byte, i int) []byte {
	keys := make([][]byte, len(r.Columns))
	for j, c := range r.Columns {
		keys[j] = append(rawjson.AppendString(make([]byte, 0, len(c.Name)+4), c.Name), ": "...)
	}
	return func(text []byte, i int) []byte {
		text = append(text, '{')
		for j, c := range r.Columns {
			if j > 0 {
				text = append(text, ", "...)
			}
			text = c.AppendJSON(append(text, keys[j]...), i)
		}
		return append(text, '}')
	}
}

// AppendJSON appends the cell of row i, or null for a number that is not finite.
func (c Column) AppendJSON(text []byte, i int) []byte {
	if c.Text != nil {
		return rawjson.AppendString(text, c.Text(i))
	}
	if x := c.Number(i); words.Finite(x) {
		return append(text, words.Exact(x)...)
	}
	return append(text, "null"...)
}

// MarshalJSON returns a list of objects whose keys are in the order of the columns.
func (r List) MarshalJSON() ([]byte, error) {
	text := bytes.NewBufferString("[")
	err := r.WriteObjects(text, true)
	return append(text.Bytes(), ']'), err
}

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
