package folds

import (
	"cmp"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// deal hands out each class's rows in turn, so that folds differ by at most
// one row, in all and in each class. Heavy rows go first, which evens out the weights.
func (t *table) deal(fold []int, count int) {
	next := 0
	for _, rows := range t.strata() {
		if t.Weights != nil {
			slices.SortStableFunc(rows, func(i, j int) int { return cmp.Compare(t.Weights[j], t.Weights[i]) })
		}
		for _, i := range rows {
			fold[i], next = next, (next+1)%count
		}
	}
}

// Shuffle returns the rows of positive weight in a random order, each start of
// which is a fair subsample: it has every class in its share of the whole,
// rounded up, so that no class is left out.
func (p Plan) Shuffle(d *data.Set, task model.Task) ([]int, error) {
	t, err := newTable(d, task, p.Seed+1) // unrelated to the order in which folds are dealt
	if err != nil {
		return nil, err
	}
	strata, place := t.strata(), make([]float64, d.Len())
	for _, rows := range strata {
		for k, i := range rows {
			place[i] = float64(k) / float64(len(rows))
		}
	}
	order := slices.Concat(strata...)
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(place[i], place[j]) })
	return order, nil
}
