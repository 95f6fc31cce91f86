package cli

import (
	"io"

	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/records"
	"github.com/kernfit/kernfit/internal/words"
)

// writeCSV writes the rows, after their header if asked. On a terminal, control characters are spelled out.
func writeCSV(w io.Writer, r records.List, header bool) error {
	return r.WriteCSV(w, header, terminalWidth(w) > 0)
}

// fillBlock adds the first rows to a block of text, with their numbers rounded.
func fillBlock(b *account.Block, r records.List, rows int) {
	cells := make([]string, len(r.Columns))
	b.Align = ""
	for j, c := range r.Columns {
		cells[j] = c.Name
		if c.Text != nil {
			b.Align += "l"
		} else {
			b.Align += "r"
		}
	}
	b.Add(cells...)
	for i := range min(rows, r.Rows) {
		for j, c := range r.Columns {
			if c.Text != nil {
				cells[j] = words.Clip(c.Text(i), words.WidestName)
			} else {
				cells[j] = words.Amount(c.Number(i))
			}
		}
		b.Add(cells...)
	}
}
