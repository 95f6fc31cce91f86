package cli

import (
	"context"
	"io"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/account"
	"github.com/kernfit/kernfit/internal/lines"
	"github.com/kernfit/kernfit/internal/records"
	"github.com/kernfit/kernfit/internal/words"
)

// printRows writes rows to standard output as CSV, after their header. On a terminal, control characters are spelled out.
func (a *app) printRows(ctx context.Context, r records.List) error {
	a.console.close()
	return r.WriteCSV(lines.Until(ctx, a.stdout), true, terminalWidth(a.stdout) > 0)
}

// saveRows writes rows to a file as CSV.
func (a *app) saveRows(ctx context.Context, r records.List, path string) error {
	return a.place.write(ctx, path, func(w io.Writer) error { return r.WriteCSV(w, true, false) })
}

// setRecords has the text and the numbers of d.
func setRecords(d *data.Set) records.List {
	r := records.OfText(d.Text)
	r.Rows = d.Len()
	for j := range d.X.Width() {
		kind := data.Number
		if d.Columns != nil {
			kind = d.Columns[j].Kind
		}
		r.AddOfKind(kind, d.ColumnName(j), func(i int) float64 { return d.X.Row(i).At(j) })
	}
	return r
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
