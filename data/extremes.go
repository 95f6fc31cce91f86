package data

import (
	"math"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/internal/par"
)

// Extremes returns the smallest and the largest value of each column. Both are NaN where a cell is missing.
func (m *Matrix) Extremes() (least, most []float64) {
	least, most = slices.Repeat([]float64{math.Inf(1)}, m.columns), slices.Repeat([]float64{math.Inf(-1)}, m.columns)
	if m.Flat() != nil && m.columns <= narrowColumns {
		m.narrowExtremes(least, most)
		return least, most
	}
	stored := make([]int, m.columns)
	for i := range m.rows {
		row := m.Row(i)
		for k, x := range row.Values {
			j := row.Column(k)
			if stored[j]++; !(x >= least[j] && x <= most[j]) {
				least[j], most[j] = min(least[j], x), max(most[j], x)
			}
		}
	}
	for j, count := range stored {
		if count < m.rows {
			least[j], most[j] = min(least[j], 0), max(most[j], 0)
		}
	}
	return least, most
}

// narrowColumns is the most at which a pass per column, within the cache, beats one pass by rows.
const narrowColumns = 8

func (m *Matrix) narrowExtremes(least, most []float64) {
	var mutex sync.Mutex
	par.Ranges(m.rows, par.Grain(m.columns), func(from, to int) {
		values := m.values[from*m.columns : to*m.columns]
		for j := range least {
			low, high := values[j], values[j]
			for k, step := j, m.columns; k < len(values); k += step {
				if x := values[k]; !(x >= low && x <= high) {
					low, high = min(low, x), max(high, x)
				}
			}
			mutex.Lock()
			least[j], most[j] = min(least[j], low), max(most[j], high)
			mutex.Unlock()
		}
	})
}
