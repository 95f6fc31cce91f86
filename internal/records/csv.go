package records

import (
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/internal/lines"
	"github.com/kernfit/kernfit/internal/words"
)

// WriteCSV writes the rows, after their header if asked. For a terminal, control characters are spelled out.
func (r List) WriteCSV(w io.Writer, header, terminal bool) error {
	safe := inert
	if terminal {
		safe = func(cell string) string { return words.Printable(inert(cell)) }
	}
	if header {
		names := make([]string, len(r.Columns))
		for j, c := range r.Columns {
			if names[j] = c.Name; !c.numericName {
				names[j] = safe(c.Name)
			}
		}
		if err := csv.NewWriter(w).WriteAll([][]string{names}); err != nil {
			return err
		}
	}
	return lines.Write(w, r.Rows, r.Rows*len(r.Columns), func(text []byte, from, to int) []byte { return r.appendCSV(text, from, to, safe) })
}

// appendCSV passes only text through the library, since no number needs quotes.
func (r List) appendCSV(text []byte, from, to int, safe func(string) string) []byte {
	var quoted bytes.Buffer
	quoter, cell := csv.NewWriter(&quoted), make([]string, 1)
	for i := from; i < to; i++ {
		for j, c := range r.Columns {
			if j > 0 {
				text = append(text, ',')
			}
			if c.Text != nil {
				cell[0] = safe(c.Text(i))
				_ = quoter.WriteAll([][]string{cell}) // a Buffer never fails
				text = append(text, quoted.Bytes()[:quoted.Len()-len("\n")]...)
				quoted.Reset()
			} else if x := c.Number(i); !math.IsNaN(x) {
				text = words.AppendExact(text, x)
			}
		}
		text = append(text, '\n')
	}
	return text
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
