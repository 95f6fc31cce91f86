package folds

import (
	"cmp"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// forward cuts time into count+1 periods of about as many rows each, never
// between equal times, and predicts each but the first from all before it.
// If recent is set, the first period has half of the rows.
func (t *table) forward(count int, recent bool) ([]model.Split, error) {
	rows := slices.SortedFunc(slices.Values(t.rows), func(i, j int) int { return cmp.Compare(t.Times[i], t.Times[j]) })
	var steps []int // where time moves on
	for k := 1; k < len(rows); k++ {
		if t.Times[rows[k]] != t.Times[rows[k-1]] {
			steps = append(steps, k)
		}
	}
	if len(steps) == 0 {
		return nil, data.Invalid("cross-validation in time needs at least 2 different times, but all its rows have the same")
	}
	cuts := []int{0}
	for left := min(count, len(steps)); left > 0; left-- {
		last := cuts[len(cuts)-1]
		want := last + (len(rows)-last)/(left+1)
		if recent {
			want = max(want, len(rows)/2)
		}
		k := nearest(steps[:len(steps)-left+1], want)
		cuts, steps = append(cuts, steps[k]), steps[k+1:]
	}
	cuts = append(cuts, len(rows))
	splits := make([]model.Split, len(cuts)-2)
	for k := range splits {
		from, to := cuts[k+1], cuts[k+2]
		splits[k] = model.Split{Train: slices.Sorted(slices.Values(rows[:from])), Test: slices.Sorted(slices.Values(rows[from:to]))}
	}
	return splits, nil
}

// nearest returns the position of the value that is closest to want.
func nearest(ascending []int, want int) int {
	k, _ := slices.BinarySearch(ascending, want)
	if k == len(ascending) || (k > 0 && want-ascending[k-1] < ascending[k]-want) {
		return k - 1
	}
	return k
}
