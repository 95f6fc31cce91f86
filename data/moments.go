package data

import (
	"math"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// Moments returns each column's weighted mean and variance (over the total
// weight, not one less), leaving out missing cells. Nil weights are all 1.
// A constant column has exactly its value as mean, and exactly 0 as variance.
// One that varies by [OnlyRounding] has variance 0 too.
func (m *Matrix) Moments(weights []float64) (mean, variance []float64) {
	if !m.IsSparse() {
		mean, variance = m.fullMoments(weights)
	}
	if mean == nil || !simd.Finite(mean) {
		mean, variance = m.gappedMoments(weights)
	}
	for j, v := range variance {
		if OnlyRounding(math.Sqrt(v), mean[j]) {
			variance[j] = 0
		}
	}
	return mean, variance
}

// fullMoments gives the bits of gappedMoments in a third of the time, or NaN for a column that lacks a cell.
func (m *Matrix) fullMoments(weights []float64) (mean, variance []float64) {
	const leastBand = 64 // columns, so that a task reads whole cache lines
	mean, variance = make([]float64, m.columns), make([]float64, m.columns)
	par.Ranges(m.columns, max(leastBand, par.Grain(m.rows)), func(from, to int) {
		var pivot []float64
		centre, squares := make([]float64, to-from), make([]float64, to-from)
		total := m.eachWeighted(weights, func(row Vector, w float64) {
			if pivot == nil {
				pivot = row.Values[from:to]
			}
			cells, sums := row.Values[from:][:len(pivot)], centre[:len(pivot)]
			for j, p := range pivot {
				sums[j] += w * (cells[j] - p)
			}
		})
		for j, p := range pivot {
			centre[j] = p + centre[j]/total
		}
		m.eachWeighted(weights, func(row Vector, w float64) {
			cells, sums := row.Values[from:][:len(centre)], squares[:len(centre)]
			for j, c := range centre {
				sums[j] += w * (cells[j] - c) * (cells[j] - c)
			}
		})
		for j := range pivot {
			mean[from+j], variance[from+j] = centre[j], squares[j]/total
		}
	})
	return mean, variance
}

// gappedMoments takes its sums about a value of the column itself, so an offset costs no digits.
func (m *Matrix) gappedMoments(weights []float64) (mean, variance []float64) {
	mean, variance = make([]float64, m.columns), make([]float64, m.columns)
	pivot, seen, missing := make([]float64, m.columns), make([]float64, m.columns), make([]float64, m.columns)
	total := m.eachWeighted(weights, func(row Vector, w float64) {
		for k, x := range row.Values {
			j := row.Column(k)
			if math.IsNaN(x) {
				missing[j] += w
				continue
			}
			if seen[j] == 0 {
				pivot[j] = x
			}
			seen[j] += w
			mean[j] += w * (x - pivot[j])
		}
	})
	zeros := func(j int) float64 { // the weight of the cells that are not stored
		if w := total - seen[j] - missing[j]; w > total*0x1p-40 {
			return w
		}
		return 0
	}
	for j := range mean {
		if seen[j] > 0 {
			mean[j] = (pivot[j] + mean[j]/seen[j]) * (seen[j] / (seen[j] + zeros(j)))
		}
	}
	m.eachWeighted(weights, func(row Vector, w float64) {
		for k, x := range row.Values {
			if j := row.Column(k); !math.IsNaN(x) {
				variance[j] += w * (x - mean[j]) * (x - mean[j])
			}
		}
	})
	for j := range variance {
		if seen[j] > 0 {
			variance[j] = (variance[j] + zeros(j)*mean[j]*mean[j]) / (seen[j] + zeros(j))
		}
	}
	return mean, variance
}

// OnlyRounding reports whether a spread about a value is within its last two
// bits, as between 0.3 and 0.1 + 0.2. Scaling would turn that into a feature.
func OnlyRounding(spread, value float64) bool { return spread <= math.Abs(value)*0x1p-51 }

// eachWeighted visits the rows of positive weight and returns their total weight.
func (m *Matrix) eachWeighted(weights []float64, visit func(row Vector, w float64)) (total float64) {
	for i := range m.rows {
		w := 1.0
		if weights != nil {
			w = weights[i]
		}
		if w > 0 {
			visit(m.Row(i), w)
			total += w
		}
	}
	return total
}
