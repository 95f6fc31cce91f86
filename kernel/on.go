package kernel

import (
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
)

// On applies Kernel to some of the columns. In a spec it is the parameter on= of any kernel.
type On struct {
	Kernel Kernel `json:"kernel"`
	// Columns holds names, or numbers where the data has no names. A column of
	// categories or text stands for all the columns that it was encoded as.
	Columns []string `json:"columns"`
	// Positions holds the numeric columns that they name. Resolve computes it.
	Positions []int `json:"positions,omitempty" spec:"-"`
}

// Eval returns Kernel on the chosen columns.
func (k On) Eval(x, y data.Row) float64 { return k.Kernel.Eval(k.apply(x), k.apply(y)) }

func (k On) apply(row data.Row) data.Row {
	values := make([]float64, len(k.Positions))
	for at, j := range k.Positions {
		values[at] = row.At(j)
	}
	row.Vector = data.Vector{Values: values}
	for _, name := range k.Columns {
		if cell, found := row.Cell(name); found {
			row.Text = cell
			break
		}
	}
	return row
}

// Embed implements [Embedding].
func (k On) Embed(d *data.Set) (*data.Set, error) {
	var columns []data.Column
	for _, j := range k.Positions {
		switch {
		case j < 0 || d.Columns != nil && j >= len(d.Columns):
			return nil, data.Invalid("on: the data has no column %d", j+1)
		case d.Columns != nil:
			columns = append(columns, d.Columns[j])
		default:
			columns = append(columns, data.Column{Name: d.ColumnName(j)})
		}
	}
	chosen := d.WithX(d.X.Select(k.Positions), columns)
	chosen.Text = slices.DeleteFunc(slices.Clone(d.Text), func(c data.TextColumn) bool { return !slices.Contains(k.Columns, c.Name) })
	return chosen, nil
}

// Inner implements [Embedding].
func (k On) Inner() Kernel { return k.Kernel }

// WithInner implements [Embedding].
func (k On) WithInner(inner Kernel) Kernel {
	k.Kernel = inner
	return k
}

// Resolve implements [Resolver].
func (k On) Resolve(d *data.Set) (Kernel, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	if len(k.Columns) == 0 {
		return nil, data.Invalid("on: no column is named")
	}
	k.Positions = nil
	for at, name := range k.Columns {
		if slices.Contains(k.Columns[:at], name) {
			return nil, data.Invalid("on: column %s is named twice", name)
		}
		positions := columnsOf(d, name)
		if j := slices.IndexFunc(d.Columns, func(c data.Column) bool { return strings.EqualFold(c.Name, name) }); positions == nil && j >= 0 {
			positions = []int{j}
		}
		if positions == nil && !slices.Contains(d.Schema().Text, name) {
			return nil, data.Invalid("on: there is no input column %s; the kernel sees %s", name, someNames(d))
		}
		k.Positions = append(k.Positions, positions...)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(k.Positions)))) < len(k.Positions) {
		return nil, data.Invalid("on: the names in %v overlap", k.Columns)
	}
	chosen, err := k.Embed(d)
	if err != nil {
		return nil, err
	}
	k.Kernel, err = Resolve(k.Kernel, chosen)
	return k, err
}

// columnsOf returns the numeric columns that have the name, or were encoded from the column that had it.
func columnsOf(d *data.Set, name string) (positions []int) {
	for j := range d.X.Width() {
		rest, found := strings.CutPrefix(d.ColumnName(j), name)
		if found && (rest == "" || d.IsCode(j) && (strings.ContainsAny(rest[:1], "=:~") || rest == " is unseen")) {
			positions = append(positions, j)
		}
	}
	return positions
}

func someNames(d *data.Set) string {
	const most = 12
	names := d.Schema().Text
	for j := range min(most, d.X.Width()) {
		names = append(names, d.ColumnName(j))
	}
	if d.X.Width() > most {
		names = append(names, "…")
	}
	return strings.Join(names, ", ")
}
