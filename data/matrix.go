package data

import (
	"runtime"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// A Matrix is an immutable table of numbers, stored by rows, dense or sparse.
// NaN marks a missing cell.
type Matrix struct {
	rows, columns int
	values        []float64
	starts        []int   // sparse only: stored row i is values[starts[i]:starts[i+1]]
	index         []int32 // sparse only: the column of each value
	view          []int   // the stored row behind each row; nil when they are the same
	frozen        bool
}

// NewDense wraps values, which holds one row after another. It does not copy them.
func NewDense(rows, columns int, values []float64) (*Matrix, error) {
	if rows < 0 || columns < 0 || (columns > 0 && rows > len(values)/columns) || len(values) != rows*columns {
		return nil, Invalid("%d values do not make %d rows of %d columns", len(values), rows, columns)
	}
	return &Matrix{rows: rows, columns: columns, values: values}, nil
}

// NewSparse wraps compressed sparse rows, without copying them. Row i has the
// values values[starts[i]:starts[i+1]], in the zero-based, ascending columns
// that index holds at the same places.
func NewSparse(columns int, starts []int, index []int32, values []float64) (*Matrix, error) {
	if columns < 0 || len(starts) == 0 || starts[0] != 0 || starts[len(starts)-1] != len(values) || len(index) != len(values) {
		return nil, Invalid("sparse rows need one index per value, and starts that run from 0 to the number of values")
	}
	for i, end := range starts[1:] {
		if end < starts[i] || end > len(values) {
			return nil, Invalid("sparse row %d ends at %d, outside %d to %d", i+1, end, starts[i], len(values))
		}
		previous := int32(-1)
		for _, j := range index[starts[i]:end] {
			if j <= previous || int(j) >= columns {
				return nil, Invalid("sparse row %d: index %d is repeated, out of order or not below %d", i+1, j, columns)
			}
			previous = j
		}
	}
	return &Matrix{rows: len(starts) - 1, columns: columns, values: values, starts: starts, index: index}, nil
}

// Zeros returns a sparse matrix that stores nothing.
func Zeros(rows, columns int) *Matrix {
	return &Matrix{rows: rows, columns: columns, starts: make([]int, rows+1)}
}

// Len returns the number of rows.
func (m *Matrix) Len() int { return m.rows }

// Width returns the number of columns.
func (m *Matrix) Width() int { return m.columns }

// IsSparse reports whether rows store only some of their columns.
func (m *Matrix) IsSparse() bool { return m.starts != nil }

// Row returns row i. It shares the matrix's storage and must not be changed.
func (m *Matrix) Row(i int) Vector {
	values, index := m.row(i)
	return Vector{values, index}
}

func (m *Matrix) row(i int) (values []float64, index []int32) {
	if m.view != nil {
		i = m.view[i]
	}
	if m.starts == nil {
		return m.values[i*m.columns : (i+1)*m.columns], nil
	}
	from, to := m.starts[i], m.starts[i+1]
	return m.values[from:to], m.index[from:to]
}

// RowDot is Row(i).DotDense(w). On short rows it takes half the time, since a Vector is too large for registers.
func (m *Matrix) RowDot(i int, w []float64) float64 {
	values, index := m.row(i)
	return dotDense(values, index, w)
}

// AddRow is Row(i).AddTo(w, weight), and is quicker in the same way.
func (m *Matrix) AddRow(i int, w []float64, weight float64) {
	values, index := m.row(i)
	addTo(values, index, w, weight)
}

// Prefetch brings some rows into the processor's cache. In a random order, they come far sooner together than one at a time.
func (m *Matrix) Prefetch(rows []int) {
	const line = 64 // bytes
	sum, columns := 0.0, int32(0)
	for _, i := range rows {
		values, index := m.row(i)
		for k := 0; k < len(values); k += line / 8 {
			sum += values[k]
		}
		for k := len(index) - 1; k >= 0; k -= line / 4 {
			columns += index[k]
		}
	}
	runtime.KeepAlive(sum + float64(columns))
}

// start returns where stored row i begins among the values.
func (m *Matrix) start(i int) int {
	if m.starts != nil {
		return m.starts[i]
	}
	return i * m.columns
}

// Flat returns all values, row after row, if that is how they are stored, and otherwise nil. They must not be changed.
func (m *Matrix) Flat() []float64 {
	if m.starts != nil || m.view != nil {
		return nil
	}
	return m.values
}

// Stored returns the number of values that the rows store.
func (m *Matrix) Stored() int {
	if m.starts == nil {
		return m.rows * m.columns
	}
	if m.view == nil {
		return len(m.values)
	}
	total := 0
	for _, i := range m.view {
		total += m.starts[i+1] - m.starts[i]
	}
	return total
}

// Column returns a copy of column j.
func (m *Matrix) Column(j int) []float64 {
	cells := make([]float64, m.rows)
	for i := range cells {
		cells[i] = m.Row(i).At(j)
	}
	return cells
}

// Subset returns a view of the given rows, in the given order.
func (m *Matrix) Subset(rows []int) *Matrix {
	subset := *m
	subset.rows, subset.view = len(rows), pickOrNumber(m.view, rows)
	return &subset
}

// Compact returns the same rows in storage that holds nothing else, so that
// the matrix behind a view can be freed.
func (m *Matrix) Compact() *Matrix {
	if m.view == nil {
		return m
	}
	return m.Clone()
}

// Freeze is the owner's promise that the numbers of m will never change. A model that keeps all its rows then need not copy them.
func (m *Matrix) Freeze() { m.frozen = true }

// Keep returns the rows for a model to keep: m itself if it is frozen and no view, and else a [Matrix.Clone].
func (m *Matrix) Keep() *Matrix {
	if m.frozen && m.view == nil {
		return m
	}
	return m.Clone()
}

// Clone returns the same rows in storage of their own.
func (m *Matrix) Clone() *Matrix {
	stored := m.Stored()
	c := &Matrix{rows: m.rows, columns: m.columns, values: simd.Make[float64](stored)}
	if m.IsSparse() {
		c.starts, c.index = make([]int, m.rows+1), simd.Make[int32](stored)
		for i := range m.rows {
			c.starts[i+1] = c.starts[i] + len(m.Row(i).Values)
		}
	}
	par.Ranges(m.rows, par.Grain(stored/max(1, m.rows)), func(from, to int) {
		for i := from; i < to; i++ {
			row, source := c.Row(i), m.Row(i)
			copy(row.Values, source.Values)
			copy(row.Index, source.Index)
		}
	})
	return c
}

// Arrays returns the storage of the compacted matrix, as [NewDense] or
// [NewSparse] takes it. starts and index are nil for a dense matrix.
func (m *Matrix) Arrays() (starts []int, index []int32, values []float64) {
	c := m.Compact()
	return c.starts, c.index, c.values
}

// pick returns values[rows[0]], values[rows[1]], …, or nil for nil values.
func pick[T any](values []T, rows []int) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(rows))
	for k, i := range rows {
		picked[k] = values[i]
	}
	return picked
}

// pickOrNumber is pick, where nil values stand for 0, 1, 2, ….
func pickOrNumber(values, rows []int) []int {
	if values == nil {
		return append(make([]int, 0, len(rows)), rows...)
	}
	return pick(values, rows)
}

// Positions returns the numbers from from up to, but without, to: the rows of a stretch, as a subset names them.
func Positions[T int | int32](from, to int) []T {
	positions := make([]T, to-from)
	for k := range positions {
		positions[k] = T(from + k)
	}
	return positions
}
