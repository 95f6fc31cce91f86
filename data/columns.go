package data

import (
	"cmp"
	"slices"
)

// hollowFrom is the width at which a number per column comes to megabytes.
const hollowFrom = 1 << 18

// IsHollow reports whether the rows are very wide and over half of their columns
// must be empty, as with hashed features. Work on them should not go by the width.
func (m *Matrix) IsHollow() bool { return m.IsSparse() && m.columns >= max(hollowFrom, 2*m.Stored()) }

// UsedColumns lists in order the columns in which some row of a sparse matrix stores a value.
func (m *Matrix) UsedColumns() []int {
	used := make([]int, 0, m.Stored())
	for i := range m.rows {
		for _, j := range m.Row(i).Index {
			used = append(used, int(j))
		}
	}
	slices.Sort(used)
	return slices.Clone(slices.Compact(used))
}

// Select returns the matrix whose column j is column from[j] of m, or zero
// where m has no such column. No column may be named twice.
func (m *Matrix) Select(from []int) *Matrix {
	if !m.IsSparse() {
		out := &Matrix{rows: m.rows, columns: len(from), values: make([]float64, m.rows*len(from))}
		for i := range m.rows {
			row := m.Row(i).Values
			for j, source := range from {
				if source >= 0 && source < len(row) {
					out.values[i*len(from)+j] = row[source]
				}
			}
		}
		return out
	}
	if m.IsHollow() {
		to := make(map[int]int, len(from))
		for j, source := range from {
			to[source] = j + 1
		}
		return m.Move(len(from), func(j int) int { return to[j] - 1 })
	}
	to := make([]int32, m.columns) // one more than the new column
	for j, source := range from {
		if source >= 0 && source < m.columns {
			to[source] = int32(j + 1)
		}
	}
	return m.Move(len(from), func(j int) int { return int(to[j]) - 1 })
}

// Move returns the sparse matrix of the given width that has column j of m as its column to(j),
// or drops it where that is negative. No two columns may go to the same place.
func (m *Matrix) Move(width int, to func(j int) int) *Matrix {
	type cell struct {
		column int32
		value  float64
	}
	out := &Matrix{rows: m.rows, columns: width, starts: make([]int, 1, m.rows+1)}
	var kept []cell
	for i := range m.rows {
		row := m.Row(i)
		kept = kept[:0]
		for k, x := range row.Values {
			if j := to(row.Column(k)); j >= 0 {
				kept = append(kept, cell{int32(j), x})
			}
		}
		slices.SortFunc(kept, func(a, b cell) int { return cmp.Compare(a.column, b.column) })
		for _, c := range kept {
			out.index, out.values = append(out.index, c.column), append(out.values, c.value)
		}
		out.starts = append(out.starts, len(out.values))
	}
	return out
}
