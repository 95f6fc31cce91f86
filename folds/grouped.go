package folds

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// Units returns the sets of rows that cross-validation holds out together:
// groups, copies of one row, or else single rows. Their order is random, but
// does not depend on that of the rows.
func Units(ctx context.Context, d *data.Set, task model.Task, seed uint64) ([][]int, error) {
	t, err := newTable(d, task, seed)
	if err != nil {
		return nil, err
	}
	units, err := t.units(ctx)
	return shuffled(t.random, units), err
}

// units returns the sets of rows that must share a fold. There are at least two.
func (t *table) units(ctx context.Context) ([][]int, error) {
	if t.Groups != nil {
		groups := bucket(t.rows, func(i int) string { return t.Groups[i] })
		if len(groups) < 2 {
			return nil, data.Invalid("cross-validation needs at least 2 groups, but all its rows are in group %s", t.Groups[t.rows[0]])
		}
		return groups, nil
	}
	if len(t.rows) < 2 {
		return nil, data.Invalid("cross-validation needs at least 2 rows")
	}
	runs, disagreements := t.runs()
	switch repeats := len(t.rows) - len(runs); {
	case float64(repeats) < minCopyShare*float64(len(t.rows)):
	case len(runs) >= minOriginals && float64(disagreements) <= maxDisagreement*float64(repeats):
		job.Notice(ctx, "%d of %d rows are copies of other rows; each stays in the fold of its original", repeats, len(t.rows))
		return runs, nil
	case t.Weights != nil && disagreements == repeats && len(runs) > 1:
		// In a table of counts, to hold out the ill of some kind would leave only the well of that kind to learn from.
		job.Notice(ctx, "the rows are a table of counts; those with equal inputs stay in one fold")
		return runs, nil
	}
	return slices.Collect(slices.Chunk(t.rows, 1)), nil
}

// Rows also repeat by chance, and then new rows repeat them too, so that it is
// right to part them. Repeats count as copies, made by oversampling or a join,
// when there are many, of many different rows, and their targets agree.
const (
	minCopyShare    = 0.1 // Spambase and the SMS collection have 0.06 to 0.07 by nature
	minOriginals    = 30
	maxDisagreement = 0.01
)

// runs returns those of rows with equal inputs, and how often the target changes within one.
func (t *table) runs() (runs [][]int, disagreements int) {
	start := 0
	for k, i := range t.rows {
		if k+1 == len(t.rows) || t.compareInputs(i, t.rows[k+1]) != 0 {
			runs, start = append(runs, t.rows[start:k+1]), k+1
		} else if t.compareTargets(i, t.rows[k+1]) != 0 {
			disagreements++
		}
	}
	return runs, disagreements
}

// pack places whole units, the largest first. Each goes where it adds least to
// the sum over folds and classes of the squared share of the class in the fold.
func (t *table) pack(fold []int, count int, units [][]int) {
	units = shuffled(t.random, units)
	slices.SortStableFunc(units, func(a, b []int) int { return len(b) - len(a) })
	total := t.census(t.rows)
	held, size := make([]int, count*len(total)), make([]int, count)
	for _, unit := range units {
		best, least := 0, 0.0
		for f := range count {
			cost := 0.0
			for _, i := range unit {
				c := t.class[i]
				cost += float64(held[f*len(total)+c]) / float64(total[c]*total[c])
			}
			if f == 0 || cost < least || (cost == least && size[f] < size[best]) {
				best, least = f, cost
			}
		}
		size[best] += len(unit)
		for _, i := range unit {
			fold[i] = best
			held[best*len(total)+t.class[i]]++
		}
	}
}
