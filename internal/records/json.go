package records

import (
	"bytes"
	"io"

	"github.com/kernfit/kernfit/internal/lines"
	"github.com/kernfit/kernfit/internal/rawjson"
	"github.com/kernfit/kernfit/internal/words"
)

// WriteObjects writes each row as a JSON object on a line of its own. All but a first row follow a comma.
func (r List) WriteObjects(w io.Writer, first bool) error {
	return r.writeJSON(w, "", func(i int) string {
		if i == 0 && first {
			return "\n    "
		}
		return ",\n    "
	})
}

// WriteLines writes the rows as JSON Lines.
func (r List) WriteLines(w io.Writer) error {
	return r.writeJSON(w, "\n", func(int) string { return "" })
}

// writeJSON writes each row as an object, with some text after and before it.
func (r List) writeJSON(w io.Writer, after string, before func(i int) string) error {
	keys := make([][]byte, len(r.Columns))
	for j, c := range r.Columns {
		keys[j] = append(rawjson.AppendString(make([]byte, 0, len(c.Name)+4), c.Name), ": "...)
	}
	return lines.Write(w, r.Rows, r.Rows*len(r.Columns), func(text []byte, from, to int) []byte {
		for i := from; i < to; i++ {
			text = append(append(text, before(i)...), '{')
			for j, c := range r.Columns {
				if j > 0 {
					text = append(text, ", "...)
				}
				text = c.AppendJSON(append(text, keys[j]...), i)
			}
			text = append(append(text, '}'), after...)
		}
		return text
	})
}

// AppendJSON appends the cell of row i, or null for a number that is not finite.
func (c Column) AppendJSON(text []byte, i int) []byte {
	if c.Text != nil {
		return rawjson.AppendString(text, c.Text(i))
	}
	if x := c.Number(i); words.Finite(x) {
		return words.AppendExact(text, x)
	}
	return append(text, "null"...)
}

// MarshalJSON returns a list of objects whose keys are in the order of the columns.
func (r List) MarshalJSON() ([]byte, error) {
	text := bytes.NewBufferString("[")
	err := r.WriteObjects(text, true)
	return append(text.Bytes(), ']'), err
}
