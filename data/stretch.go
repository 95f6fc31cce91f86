package data

import (
	"iter"
	"slices"

	"github.com/kernfit/kernfit/internal/par"
)

// A stretch is some dense rows side by side, so that a vector routine is as quick on narrow rows as on wide ones.
// With stretchCells in it, a call costs little, and the ten slices of a tally stay in the first-level cache.
const stretchCells = 256

func stretchRows(width int) int { return max(1, stretchCells/max(1, width)) }

// stretched repeats a value per column for each row of a stretch.
func stretched(values []float64) []float64 {
	if rows := stretchRows(len(values)); rows > 1 {
		return slices.Repeat(values, rows)
	}
	return values
}

// stretches yields the rows of positive weight from from up to to, with a weight for each cell. The last stretch may be short.
func (m *Matrix) stretches(weights []float64, from, to int) iter.Seq2[[]float64, []float64] {
	return func(yield func(cells, weights []float64) bool) {
		rows := stretchRows(m.columns)
		buffer, w := make([]float64, 0, rows*m.columns), ones(rows*m.columns)
		for i := from; i < to; {
			cells := buffer
			if weights == nil && (m.view == nil || rows == 1) {
				first, _ := m.row(i)
				cells, i = first[:min(rows, to-i)*m.columns], i+rows
			}
			for ; len(cells) < len(w) && i < to; i++ {
				if row, _ := m.row(i); weights == nil || weights[i] > 0 {
					for k := 0; weights != nil && k < len(row); k++ {
						w[len(cells)+k] = weights[i]
					}
					cells = append(cells, row...)
				}
			}
			if len(w) == 0 || !yield(cells, w) {
				return
			}
		}
	}
}

// inParts returns the results of tasks on a few ranges of rows, in order. Each result is some numbers per column, so the ranges are long.
func inParts[R any](m *Matrix, task func(from, to int) R) []R {
	const mostParts, leastRows = 16, 128
	grain := max(4*par.Grain(m.columns), leastRows, (m.rows+mostParts-1)/mostParts)
	results := make([]R, (m.rows+grain-1)/grain)
	par.Ranges(m.rows, grain, func(from, to int) { results[from/grain] = task(from, to) })
	return results
}

// Dense is [Vector.Dense] for the rows from from up to to, which each get an equal part of the buffer.
func (m *Matrix) Dense(from, to int, buffer []float64) []float64 {
	if m.Flat() != nil && len(buffer) == (to-from)*m.columns {
		return m.values[from*m.columns : to*m.columns]
	}
	for i := from; i < to; i++ {
		width := len(buffer) / (to - from)
		part := buffer[(i-from)*width:][:width]
		copy(part, m.Row(i).Dense(part))
	}
	return buffer
}
