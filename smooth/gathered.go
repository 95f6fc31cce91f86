package smooth

import (
	"math"
	"slices"
	"sync"
)

// gatheredMixture stands for Gaussian windows of width 1, given the weights that [gather] puts at
// these centres. It has their mean and variance, and their distribution function within 1e-5.
func gatheredMixture(centres, weights []float64) *mixture {
	m := newMixture(Gaussian.profile(1), column{centres, weights}, nil)
	m.widest, m.gathered = math.Sqrt(1-splineVariance), true
	return m
}

// A series is Taylor's for a distribution function, from one node of the lattice to the next.
// It is within 1e-11, and within a millionth of any tail down to exp(−seriesDrop).
type series [10]float64

const seriesDrop = 15

// windowSeries has that of one window at each node within its reach.
var windowSeries = sync.OnceValue(func() *[2*reachNodes + 1]series {
	var all [2*reachNodes + 1]series
	step := spacing / math.Sqrt(1-splineVariance)
	for k := range all {
		z := float64(k-reachNodes) * step
		all[k][0] = Gaussian.profile(1).below(z)
		term := -math.Exp(-z*z/2) / math.Sqrt(2*math.Pi)
		for r := 1; r < len(all[k]); r++ {
			term *= -step / float64(r)
			all[k][r] = term * hermite(r-1, z)
		}
	}
	return &all
})

// seriesAt returns the first terms of the series of a gathered mixture at a node.
func (m *mixture) seriesAt(node float64, terms int) (s series) {
	const half = 0.5 // of a node, against rounding
	windows := windowSeries()
	i, _ := slices.BinarySearch(m.centres, (node-reachNodes-half)*spacing)
	for s[0] = m.before[i]; i < len(m.centres); i++ {
		k := node - m.centres[i]*(1/spacing) + reachNodes + half
		if k < 0 {
			break
		}
		for r, term := range windows[min(int(k), 2*reachNodes)][:terms] {
			s[r] += m.weights[i] * term
		}
	}
	return s
}

// gatheredQuantile finds a quantile between low and high from tables, which is ten times as fast as by the error function.
func (m *mixture) gatheredQuantile(level, low, high float64) float64 {
	node, last := math.Floor(low/spacing), math.Ceil(high/spacing)
	for last-node > 1 {
		if middle := math.Floor((node + last) / 2); m.seriesAt(middle, 1)[0] < level {
			node = middle
		} else {
			last = middle
		}
	}
	s := m.seriesAt(node, len(series{}))
	return spacing * (node + findRoot(func(t float64) (p float64) {
		for _, term := range slices.Backward(s[:]) {
			p = p*t + term
		}
		return p - level
	}, 0, 1, 1e-9))
}
