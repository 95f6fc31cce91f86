package auto

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/tune"
)

// Guard deals with two faults that make any validation look too good. It returns the rows as
// [tune.GroupByID] does, and warns of an input that is the target under another name or coding.
// The columns aside are no inputs, but may hold the id.
func Guard(ctx context.Context, d *data.Set, aside ...data.TextColumn) *data.Set {
	if d.Check() != nil || d.Target == nil { // the fit says what is wrong
		return d
	}
	noticeCopies(ctx, d)
	all := *d
	all.Text = slices.Concat(d.Text, aside)
	grouped := *tune.GroupByID(ctx, &all)
	grouped.Text = d.Text
	return &grouped
}

func noticeCopies(ctx context.Context, d *data.Set) {
	const fewRows = 30 // on fewer, a good input may well match by chance
	if d.Len() < fewRows || d.Schema().Inputs() < 2 {
		return
	}
	notice := func(name string) {
		job.Notice(ctx, "column %s is a copy of the target; unless new rows will have it too, ignore it, or every score is too good", name)
	}
	for _, column := range d.Text {
		if recodes(d, func(i int) string { return column.Values[i] }) {
			notice(column.Name)
		}
	}
	for j := range d.Columns {
		cell := func(i int) float64 { return d.X.Row(i).At(j) }
		if equals(d, cell) || recodes(d, func(i int) uint64 { return math.Float64bits(cell(i)) }) {
			notice(d.ColumnName(j))
		}
	}
}

func equals(d *data.Set, cell func(i int) float64) bool {
	for i, y := range d.Target.Values {
		if cell(i) != y {
			return false
		}
	}
	return d.Target.Values != nil
}

// recodes reports whether cells and targets go one to one, and repeat.
// It takes the rows in strides, so that an ordinary column fails early even in a sorted file.
func recodes[T comparable](d *data.Set, cell func(i int) T) bool {
	const repeats = 3
	n, stride := d.Len(), 1+d.Len()/64
	labelOf, cellOf := map[T]string{}, map[string]T{}
	for first := range stride {
		for i := first; i < n; i += stride {
			x, y := cell(i), d.Target.Label(i)
			label, seenCell := labelOf[x]
			if _, seenLabel := cellOf[y]; seenCell != seenLabel || seenCell && label != y || len(labelOf) > min(n/repeats, codedClasses) {
				return false
			}
			labelOf[x], cellOf[y] = y, x
		}
	}
	return len(labelOf) > 1
}
