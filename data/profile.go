package data

import (
	"math"
	"slices"
)

// Spreads returns each column's weighted mean and standard deviation (over the total weight, not
// one less), leaving out missing cells. Nil weights are all 1. Neither an offset nor the unit costs
// digits. A column that is constant, or varies by [OnlyRounding], has a spread of exactly 0.
func (m *Matrix) Spreads(weights []float64) (mean, spread []float64) {
	p := m.profile(weights, m.firstRow())
	return p.Mean, p.Spread
}

// Moments is [Matrix.Spreads] with variances, which are 0 or infinite for spreads past 10^±154.
func (m *Matrix) Moments(weights []float64) (mean, variance []float64) {
	mean, variance = m.Spreads(weights)
	for j, spread := range variance {
		variance[j] = spread * spread
	}
	return mean, variance
}

// Extremes returns the smallest and the largest value of each column. Both are NaN where a cell is missing.
func (m *Matrix) Extremes() (least, most []float64) {
	least, most = make([]float64, m.columns), make([]float64, m.columns)
	for j, t := range m.tally(nil, m.firstRow(), ones(m.columns)) {
		if least[j], most[j] = t.least, t.most; t.missing > 0 {
			least[j], most[j] = math.NaN(), math.NaN()
		}
	}
	return least, most
}

// A Profile describes each column of a matrix.
type Profile struct {
	// Mean and Spread are those of [Matrix.Spreads].
	Mean, Spread []float64
	// Common is the value that has more than half of the weight, if any has, and Share is its share of that.
	Common, Share []float64
}

// Profile reads the rows twice, where [Matrix.Spreads] as a rule does so once.
func (m *Matrix) Profile(weights []float64) Profile { return m.profile(weights, m.leaders(weights)) }

// OnlyRounding reports whether a spread about a value is within its last two
// bits, as between 0.3 and 0.1 + 0.2. Scaling would turn that into a feature.
func OnlyRounding(spread, value float64) bool { return spread <= math.Abs(value)*0x1p-51 }

// profile takes its sums about a value of each column, which it gives as Common.
// Where those will not do, it takes them again about the mean, in units of the range.
func (m *Matrix) profile(weights, origin []float64) Profile {
	for j, x := range origin {
		if math.IsNaN(x) {
			origin[j] = 0
		}
	}
	p := Profile{make([]float64, m.columns), make([]float64, m.columns), origin, make([]float64, m.columns)}
	factor, sound := ones(m.columns), true
	tallies := m.tally(weights, origin, factor)
	for j, t := range tallies {
		p.Mean[j], p.Spread[j] = t.spread(origin[j], 1)
		p.Share[j], sound = t.ties/t.weight, sound && t.isSound()
	}
	if sound {
		return p
	}
	for j, t := range tallies {
		_, exponent := math.Frexp(t.most - t.least)
		factor[j] = math.Ldexp(1, min(-exponent, 1000))
	}
	for j, t := range m.tally(weights, p.Mean, factor) {
		p.Mean[j], p.Spread[j] = t.spread(p.Mean[j], factor[j])
	}
	return p
}

func (m *Matrix) firstRow() []float64 {
	first := make([]float64, m.columns)
	if m.rows > 0 {
		copy(first, m.Row(0).Dense(first))
	}
	return first
}

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }
