package folds

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// A table is a set that is being divided.
type table struct {
	*data.Set
	// rows lists the rows of positive weight, sorted by their contents. All
	// choices start from this order, and so ignore the order of the set.
	rows []int
	// class gives each row's position in classes. Unless the task is classification, all share one class.
	class      []int
	classes    []string
	supervised bool
	random     *rand.Rand
}

func newTable(d *data.Set, task model.Task, seed uint64) (*table, error) {
	if _, err := d.ForAnyTargets(task.Supervised()); err != nil {
		return nil, err
	}
	if d.Groups != nil && d.Times != nil {
		return nil, data.Invalid("folds follow groups or times, but the data has both")
	}
	t := &table{
		Set: d, class: make([]int, d.Len()), classes: []string{""},
		supervised: task.Supervised(), random: rand.New(rand.NewPCG(seed, 0)),
	}
	if task == model.Classification {
		t.classes, t.class = d.Target.Classes()
	}
	for i := range d.Len() {
		switch {
		case d.Weight(i) == 0:
		case d.Groups != nil && d.Groups[i] == "":
			return nil, data.Invalid("%s: the group is missing", d.Place(i))
		case d.Times != nil && math.IsNaN(d.Times[i]):
			return nil, data.Invalid("%s: the time is missing", d.Place(i))
		default:
			t.rows = append(t.rows, i)
		}
	}
	slices.SortFunc(t.rows, func(i, j int) int {
		if c := t.compareInputs(i, j); c != 0 {
			return c
		}
		return cmp.Or(t.compareTargets(i, j), cmp.Compare(d.Weight(i), d.Weight(j)), i-j)
	})
	return t, nil
}

func (t *table) compareInputs(i, j int) int {
	c := compareVectors(t.X.Row(i), t.X.Row(j))
	for k := 0; c == 0 && k < len(t.Text); k++ {
		c = strings.Compare(t.Text[k].Values[i], t.Text[k].Values[j])
	}
	return c
}

func (t *table) compareTargets(i, j int) int {
	if t.supervised && t.Target.Labels == nil {
		return cmp.Compare(t.Target.Values[i], t.Target.Values[j])
	}
	return t.class[i] - t.class[j]
}

// compareVectors orders rows by the first column in which they differ, whether they are dense or sparse.
func compareVectors(v, w data.Vector) int {
	c := 0
	for i, j := 0, 0; c == 0 && (i < len(v.Values) || j < len(w.Values)); {
		switch {
		case j == len(w.Values) || (i < len(v.Values) && v.Column(i) < w.Column(j)):
			c, i = cmp.Compare(v.Values[i], 0), i+1
		case i == len(v.Values) || w.Column(j) < v.Column(i):
			c, j = cmp.Compare(0, w.Values[j]), j+1
		default:
			c, i, j = cmp.Compare(v.Values[i], w.Values[j]), i+1, j+1
		}
	}
	return c
}

// census counts the given rows by class.
func (t *table) census(rows []int) []int {
	counts := make([]int, len(t.classes))
	for _, i := range rows {
		counts[t.class[i]]++
	}
	return counts
}

// strata returns the rows of each class, in random order.
func (t *table) strata() [][]int {
	return bucket(shuffled(t.random, t.rows), func(i int) int { return t.class[i] })
}

func shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(a, b int) { items[a], items[b] = items[b], items[a] })
	return items
}

// bucket gathers rows by key, in order of first appearance.
func bucket[K comparable](rows []int, key func(row int) K) [][]int {
	var buckets [][]int
	position := map[K]int{}
	for _, i := range rows {
		b, known := position[key(i)]
		if !known {
			b, buckets = len(buckets), append(buckets, nil)
			position[key(i)] = b
		}
		buckets[b] = append(buckets[b], i)
	}
	return buckets
}
