package cli

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/words"
)

// A column of output holds users' text or numbers: one of the two functions is set. NaN is no value.
type column struct {
	name   string
	text   func(i int) string
	number func(i int) float64
	// numericName marks a name that is made of numbers, such as -1_vs_1, and needs no guard.
	numericName bool
}

// records are rows of output, which print as CSV, as a list of JSON objects or as a block of text.
type records struct {
	rows    int
	columns []column
}

func (r *records) addText(name string, text func(i int) string) {
	r.columns = append(r.columns, column{name: name, text: text})
}

func (r *records) addNumbers(name string, number func(i int) float64) {
	r.columns = append(r.columns, column{name: name, number: number})
}

// addValues adds a column for each name, from values that hold one row after another, unless they are nil.
func (r *records) addValues(values []float64, prefix string, names ...string) {
	if values == nil {
		return
	}
	for k, name := range names {
		r.addNumbers(prefix+name, func(i int) float64 { return values[i*len(names)+k] })
	}
}

// distinct returns columns of the input, with input_ before each name that r already has.
func (r records) distinct(input records) []column {
	taken := map[string]bool{}
	for _, c := range r.columns {
		taken[c.name] = true
	}
	var columns []column
	for _, c := range input.columns {
		for taken[c.name] {
			c.name = "input_" + c.name
		}
		taken[c.name], columns = true, append(columns, c)
	}
	return columns
}

// prepend puts columns of the input first.
func (r *records) prepend(input records) { r.columns = append(r.distinct(input), r.columns...) }

// writeCSV writes the rows, after their header if asked. On a terminal, control characters are spelled out.
func (r records) writeCSV(w io.Writer, header bool) error {
	safe := inert
	if terminalWidth(w) > 0 {
		safe = func(cell string) string { return words.Printable(inert(cell)) }
	}
	out, cells := csv.NewWriter(w), make([]string, len(r.columns))
	if header {
		for j, c := range r.columns {
			if cells[j] = c.name; !c.numericName {
				cells[j] = safe(c.name)
			}
		}
		if err := out.Write(cells); err != nil {
			return err
		}
	}
	for i := range r.rows {
		for j, c := range r.columns {
			if c.text != nil {
				cells[j] = safe(c.text(i))
			} else if x := c.number(i); math.IsNaN(x) {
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

// writeObjects writes each row as a JSON object on a line of its own. All but a first row follow a comma.
func (r records) writeObjects(w io.Writer, first bool) error {
	appendObject := r.objects()
	var text []byte
	for i := range r.rows {
		if i > 0 || !first {
			text = append(text, ',')
		}
		text = appendObject(append(text, "\n    "...), i)
	}
	_, err := w.Write(text)
	return err
}

// writeLines writes the rows as JSON Lines.
func (r records) writeLines(w io.Writer) error {
	appendObject := r.objects()
	var text []byte
	for i := range r.rows {
		text = append(appendObject(text, i), '\n')
	}
	_, err := w.Write(text)
	return err
}

// objects returns a function that appends row i as a JSON object.
func (r records) objects() func(text []byte, i int) []byte {
	keys := make([][]byte, len(r.columns))
	for j, c := range r.columns {
		keys[j] = append(jsonString(c.name), ": "...)
	}
	return func(text []byte, i int) []byte {
		text = append(text, '{')
		for j, c := range r.columns {
			if j > 0 {
				text = append(text, ", "...)
			}
			text = c.appendJSON(append(text, keys[j]...), i)
		}
		return append(text, '}')
	}
}

func (c column) appendJSON(text []byte, i int) []byte {
	if c.text != nil {
		return append(text, jsonString(c.text(i))...)
	}
	if x := c.number(i); words.Finite(x) {
		return append(text, words.Exact(x)...)
	}
	return append(text, "null"...)
}

func jsonString(text string) []byte {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return quoted
}

// MarshalJSON returns a list of objects whose keys are in the order of the columns.
func (r records) MarshalJSON() ([]byte, error) {
	text := bytes.NewBufferString("[")
	err := r.writeObjects(text, true)
	return append(text.Bytes(), ']'), err
}

// fill adds the first rows to a block of text, with their numbers rounded.
func (r records) fill(b *account.Block, rows int) {
	cells := make([]string, len(r.columns))
	b.Align = ""
	for j, c := range r.columns {
		cells[j] = c.name
		if c.text != nil {
			b.Align += "l"
		} else {
			b.Align += "r"
		}
	}
	b.Add(cells...)
	for i := range min(rows, r.rows) {
		for j, c := range r.columns {
			if c.text != nil {
				cells[j] = words.Clip(c.text(i), words.WidestName)
			} else {
				cells[j] = words.Amount(c.number(i))
			}
		}
		b.Add(cells...)
	}
}

// subset returns the given rows, in the given order.
func (r records) subset(rows []int) records {
	subset := records{rows: len(rows)}
	for _, c := range r.columns {
		if c.text != nil {
			subset.addText(c.name, func(k int) string { return c.text(rows[k]) })
		} else {
			subset.addNumbers(c.name, func(k int) float64 { return c.number(rows[k]) })
		}
	}
	return subset
}
