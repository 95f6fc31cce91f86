package auto

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/prep"
)

// Guard deals with two faults that make any validation look too good. Where rows
// share a subject's id and have no groups or times, it returns them grouped by
// that id. It also warns of an input that is the target under another name or coding.
func Guard(ctx context.Context, d *data.Set) *data.Set {
	noticeCopies(ctx, d)
	ids := prep.SharedIDs(d)
	if d.Groups != nil || d.Times != nil || ids == nil {
		return d
	}
	job.Notice(ctx, "rows that share their %s are kept in one fold, so that scores hold for new ones; to part them, ignore that column", ids[0])
	grouped := *d
	grouped.Groups = make([]string, d.Len())
	text := slices.IndexFunc(d.Text, func(c data.TextColumn) bool { return c.Name == ids[0] })
	number := slices.IndexFunc(d.Columns, func(c data.Column) bool { return c.Name == ids[0] })
	for i := range grouped.Groups {
		id := ""
		if text >= 0 {
			id = strings.ToLower(strings.TrimSpace(d.Text[text].Values[i]))
		} else if x := d.X.Row(i).At(number); !math.IsNaN(x) {
			id = data.NumberLabel(x)
		}
		grouped.Groups[i] = cmp.Or(id, " "+strconv.Itoa(i)) // a row without an id is on its own
	}
	return &grouped
}

// noticeSeries says what a score means for rows in order of a date. Filling gaps
// and forecasting call for different models, and the rows cannot tell which is wanted.
func noticeSeries(ctx context.Context, d *data.Set) {
	for j, column := range d.Columns {
		ordered := column.Kind == data.Date && d.Times == nil && d.Groups == nil
		for i := 1; ordered && i < d.Len(); i++ {
			ordered = !(d.X.Row(i).At(j) < d.X.Row(i-1).At(j))
		}
		if ordered {
			job.Notice(ctx, "the model and its estimate are for dates among those of column %s; to predict later ones, give --time %[1]q", column.Name)
			return
		}
	}
}

func noticeCopies(ctx context.Context, d *data.Set) {
	const fewRows = 30 // on fewer, a good input may well match by chance
	if d.Target == nil || d.Len() < fewRows || d.X.Width()+len(d.Text) < 2 {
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
