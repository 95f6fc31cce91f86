package tune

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

// GroupByID returns rows that share a subject's id, and have no groups or times, grouped by that id.
// A score would otherwise be that of recognising subjects. It returns any other rows as they are.
func GroupByID(ctx context.Context, d *data.Set) *data.Set {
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
