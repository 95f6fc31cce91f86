package data

import (
	"math"
	"slices"
)

// Extremes returns the smallest and the largest value of each column. Both are NaN where a cell is missing.
func (m *Matrix) Extremes() (least, most []float64) {
	least, most = slices.Repeat([]float64{math.Inf(1)}, m.columns), slices.Repeat([]float64{math.Inf(-1)}, m.columns)
	stored := make([]int, m.columns)
	for i := range m.rows {
		row := m.Row(i)
		for k, x := range row.Values {
			j := row.Column(k)
			least[j], most[j], stored[j] = min(least[j], x), max(most[j], x), stored[j]+1
		}
	}
	for j, count := range stored {
		if count < m.rows {
			least[j], most[j] = min(least[j], 0), max(most[j], 0)
		}
	}
	return least, most
}
