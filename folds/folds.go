// Package folds divides rows into those to fit on and those to hold out.
//
// The data decides how. Rows with [data.Set.Times] are predicted from earlier
// rows only, rows with [data.Set.Groups] stay with their group, and classes are
// spread evenly. Folds depend on the seed, but not on the order of the rows,
// the units of the columns or the names of the classes.
package folds

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// DefaultCount is the number of folds of a plan that leaves it out.
const DefaultCount = 5

// maxListed bounds the row numbers that a plan's splits hold together, 2 GB of
// them. It allows leaving out one row at a time from 16,000.
const maxListed = 1 << 28

// A Plan holds the settings of a division into folds.
type Plan struct {
	// Count is the number of folds. It is lowered, with a notice, to what the data allows.
	Count int
	Seed  uint64
	// Recent holds out only the later half of rows that have times, so that each fit is more like one to all rows.
	Recent bool
}

// Split returns one split per fold, with the rows of each in ascending order.
// Rows of weight 0 are in none. Every other row is held out exactly once,
// except for the earliest rows of data that has times. A row is never divided,
// whatever its weight.
func (p Plan) Split(ctx context.Context, d *data.Set, task model.Task) ([]model.Split, error) {
	count := cmp.Or(p.Count, DefaultCount)
	if count < 2 {
		return nil, data.Invalid("folds is %d; it must be at least 2", count)
	}
	t, err := newTable(d, task, p.Seed)
	if err != nil {
		return nil, err
	}
	if min(count, len(t.rows)) > maxListed/len(t.rows) {
		return nil, data.Invalid("%d folds are too many for %d rows; use at most %d", count, len(t.rows), maxListed/len(t.rows))
	}
	var splits []model.Split
	if d.Times != nil {
		splits, err = t.forward(count, p.Recent)
	} else {
		splits, err = t.across(ctx, count)
	}
	if err != nil {
		return nil, err
	}
	if len(splits) < count {
		job.Notice(ctx, "the data allows only %d folds, not %d", len(splits), count)
	}
	t.noticeUnseen(ctx, splits)
	return splits, ctx.Err()
}

// across returns splits that each fit on all the other folds.
func (t *table) across(ctx context.Context, count int) ([]model.Split, error) {
	units, err := t.units(ctx)
	if err != nil {
		return nil, err
	}
	count = min(count, len(units))
	fold := slices.Repeat([]int{-1}, t.Len())
	if len(units) == len(t.rows) {
		t.deal(fold, count)
	} else {
		t.pack(fold, count, units)
	}
	splits := make([]model.Split, count)
	for k := range splits {
		split := &splits[k]
		for i, f := range fold {
			if f == k {
				split.Test = append(split.Test, i)
			} else if f >= 0 {
				split.Train = append(split.Train, i)
			}
		}
	}
	return splits, nil
}

// noticeUnseen names the classes that some fold must predict without having seen them.
func (t *table) noticeUnseen(ctx context.Context, splits []model.Split) {
	unseen := make([]bool, len(t.classes))
	for _, split := range splits {
		seen := t.census(split.Train)
		for c, n := range t.census(split.Test) {
			unseen[c] = unseen[c] || (n > 0 && seen[c] == 0)
		}
	}
	var names []string
	for c, n := range t.census(t.rows) {
		if unseen[c] && n == 1 {
			names = append(names, fmt.Sprintf("class %s (1 row)", t.classes[c]))
		} else if unseen[c] {
			names = append(names, fmt.Sprintf("class %s (%d rows)", t.classes[c], n))
		}
	}
	const shown = 8
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	if len(names) > 0 {
		job.Notice(ctx, "%s: missing from the training rows of a fold, where it cannot be predicted", strings.Join(names, ", "))
	}
}
