package data

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/simd"
)

// A tally has the weighted sums of z = (x − origin)·factor and of z² over the cells x of one column.
type tally struct {
	sum, squares, least, most float64
	// The weights of the cells that are present, that are the origin, and that are missing.
	weight, ties, missing float64
}

func (t *tally) add(x, w, origin, factor float64) {
	z := (x - origin) * factor
	t.weight, t.sum, t.squares = t.weight+w, t.sum+w*z, t.squares+w*z*z
	if x < t.least || x > t.most {
		t.least, t.most = min(t.least, x), max(t.most, x)
	}
	if x == origin {
		t.ties += w
	}
}

func (t *tally) spread(origin, factor float64) (mean, spread float64) {
	switch {
	case t.weight == 0:
		return 0, 0
	case t.least == t.most:
		return t.least, 0
	}
	shift := t.sum / t.weight
	mean, spread = origin+shift/factor, math.Sqrt(max(0, t.squares/t.weight-shift*shift))/factor
	if OnlyRounding(spread, mean) {
		return mean, 0
	}
	return mean, spread
}

// isSound reports whether the squares are far from the ends of float64, and the
// origin so near the mean that taking off their gap costs the variance at most six bits.
func (t *tally) isSound() bool {
	shift, square := t.sum/t.weight, t.squares/t.weight
	return t.least >= t.most || min(square, t.squares) > 1e-280 && square < 1e280 && 64*shift*shift < 63*square
}

func (m *Matrix) tally(weights, origin, factor []float64) []tally {
	if !m.IsSparse() {
		if all := m.tallyStretches(weights, origin, factor); !slices.ContainsFunc(all, func(t tally) bool { return math.IsNaN(t.sum) }) {
			return all
		}
	}
	all := newTallies(m.columns)
	for i := range m.rows {
		values, index := m.row(i)
		for k, w := 0, weightOf(weights, i); k < len(values) && w > 0; k++ {
			j := k
			if index != nil {
				j = int(index[k])
			}
			if x := values[k]; math.IsNaN(x) {
				all[j].missing += w
			} else {
				all[j].add(x, w, origin[j], factor[j])
			}
		}
	}
	total := totalWeight(weights, m.rows)
	for j := range all {
		if zeros := total - all[j].weight - all[j].missing; m.IsSparse() && zeros > total*0x1p-40 {
			all[j].add(0, zeros, origin[j], factor[j])
		}
	}
	return all
}

func newTallies(columns int) []tally {
	return slices.Repeat([]tally{{least: math.Inf(1), most: math.Inf(-1)}}, columns)
}

// tallyStretches is for dense rows. Its sum is NaN for a column that lacks a cell.
func (m *Matrix) tallyStretches(weights, origin, factor []float64) []tally {
	origin, factor = stretched(origin), stretched(factor)
	all, n := newTallies(m.columns), len(origin)
	type sums struct{ sum, squares, ties, least, most []float64 }
	parts := inParts(m, func(from, to int) sums {
		s := sums{make([]float64, n), make([]float64, n), make([]float64, n), slices.Repeat([]float64{math.Inf(1)}, n), slices.Repeat([]float64{math.Inf(-1)}, n)}
		for cells, w := range m.stretches(weights, from, to) {
			simd.Tally(cells, w, origin, factor, s.sum, s.squares, s.ties, s.least, s.most)
		}
		return s
	})
	total := totalWeight(weights, m.rows)
	for _, s := range parts {
		for k := range n {
			t := &all[k%m.columns]
			t.weight, t.sum, t.squares, t.ties = total, t.sum+s.sum[k], t.squares+s.squares[k], t.ties+s.ties[k]
			t.least, t.most = min(t.least, s.least[k]), max(t.most, s.most[k])
		}
	}
	return all
}

func weightOf(weights []float64, i int) float64 {
	if weights == nil {
		return 1
	}
	return weights[i]
}

func totalWeight(weights []float64, rows int) (total float64) {
	if weights == nil {
		return float64(rows)
	}
	for _, w := range weights {
		total += w
	}
	return total
}
