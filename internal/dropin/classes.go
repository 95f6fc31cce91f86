package dropin

import (
	"slices"

	"github.com/kernfit/kernfit/data"
)

// A grouping lists the classes of a set in LIBSVM's order, with the rows of each.
type grouping struct {
	labels []int
	rows   [][]int
}

// group orders classes by their first row, except that of the two classes −1 and 1, 1 comes first.
func group(d *data.Set) *grouping {
	g, position := new(grouping), map[float64]int{}
	for i, y := range d.Target.Values {
		class, known := position[y]
		if !known {
			class = len(g.labels)
			position[y], g.labels, g.rows = class, append(g.labels, int(y)), append(g.rows, nil)
		}
		g.rows[class] = append(g.rows[class], i)
	}
	if slices.Equal(g.labels, []int{-1, 1}) {
		g.reverse()
	}
	return g
}

func (g *grouping) reverse() {
	slices.Reverse(g.labels)
	slices.Reverse(g.rows)
}

func (g *grouping) size(pair [2]int) int { return len(g.rows[pair[0]]) + len(g.rows[pair[1]]) }

// largestNu returns the largest ν that is feasible for every pair of classes.
func (g *grouping) largestNu() float64 {
	bySize := func(a, b []int) int { return len(a) - len(b) }
	fewest, most := len(slices.MinFunc(g.rows, bySize)), len(slices.MaxFunc(g.rows, bySize))
	return 2 * float64(fewest) / float64(fewest+most)
}
