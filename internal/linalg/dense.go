package linalg

import (
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// A Dense is a rectangular matrix.
type Dense struct {
	rows, columns int
	stored        view
}

// NewDense returns a matrix of zeros.
func NewDense(rows, columns int) *Dense {
	width := tiles(columns)
	return &Dense{rows, columns, view{panels: carve(tiles(rows), func(int) int { return width }), width: width}}
}

// DenseBytes returns the memory that [NewDense] takes.
func DenseBytes(rows, columns int) int64 {
	return 8 * square * int64(tiles(rows)) * int64(tiles(columns))
}

// Dims returns the numbers of rows and columns.
func (m *Dense) Dims() (rows, columns int) { return m.rows, m.columns }

// Panel returns the storage of the Lanes rows from p·Lanes on: entry (i, j) is
// at j·Lanes + i%Lanes. Its padding must stay zero.
func (m *Dense) Panel(p int) []float64 { return m.stored.lines(p, 0, m.stored.width) }

// Panels returns the number of panels.
func (m *Dense) Panels() int { return len(m.stored.panels) }

// At returns an entry.
func (m *Dense) At(i, j int) float64 { return m.Panel(i / Lanes)[j*Lanes+i%Lanes] }

// Set sets an entry.
func (m *Dense) Set(i, j int, x float64) { m.Panel(i / Lanes)[j*Lanes+i%Lanes] = x }

// Row returns a copy of row i.
func (m *Dense) Row(i int) []float64 {
	row := make([]float64, m.columns)
	m.CopyRow(row, i)
	return row
}

// CopyRow sets x to the start of row i.
func (m *Dense) CopyRow(x []float64, i int) {
	lane := m.Panel(i / Lanes)[i%Lanes:]
	for j := range x {
		x[j] = lane[j*Lanes]
	}
}

// SetRow copies x to the start of row i.
func (m *Dense) SetRow(i int, x []float64) {
	panel := m.Panel(i / Lanes)
	for j, v := range x {
		panel[j*Lanes+i%Lanes] = v
	}
}

// Gather returns a copy of some rows.
func (m *Dense) Gather(rows []int) *Dense {
	g := NewDense(len(rows), m.columns)
	g.eachPanel(func(p int, panel []float64) {
		for lane, i := range rows[p*Lanes : min(len(rows), (p+1)*Lanes)] {
			from := m.Panel(i / Lanes)
			for at := 0; at < m.columns*Lanes; at += Lanes {
				panel[at+lane] = from[at+i%Lanes]
			}
		}
	})
	return g
}

// Slice returns rows top to bottom and columns left to right, in the same
// storage. Each bound is a multiple of Lanes or the matrix's edge; beyond any
// other bound, the rest of the tile must be zero whenever the slice is used.
func (m *Dense) Slice(top, bottom, left, right int) *Dense {
	mustMatch(top%Lanes+left%Lanes, 0)
	return &Dense{bottom - top, right - left, m.stored.rows(top/Lanes, tiles(bottom)).columns(left/Lanes, tiles(right))}
}

// eachPanel runs a task for each panel, on all cores.
func (m *Dense) eachPanel(task func(p int, panel []float64)) {
	par.Ranges(m.Panels(), par.Grain(m.stored.width*square), func(from, to int) {
		for p := from; p < to; p++ {
			task(p, m.Panel(p))
		}
	})
}

// Zero sets all entries to 0.
func (m *Dense) Zero() { m.eachPanel(func(_ int, panel []float64) { clear(panel) }) }

// Copy sets m to src.
func (m *Dense) Copy(src Operand) {
	rows, columns := src.Dims()
	mustMatch(m.rows, rows)
	mustMatch(m.columns, columns)
	v := src.view()
	m.eachPanel(func(p int, panel []float64) { copy(panel, v.strip(p, 0, m.stored.width, panel)) })
}

// Clone returns a copy of any matrix, as a Dense.
func Clone(src Operand) *Dense {
	m := NewDense(src.Dims())
	m.Copy(src)
	return m
}

// Scale multiplies entry (i, j) by rows[i]·columns[j]. Nil stands for ones.
func (m *Dense) Scale(rows, columns []float64) {
	m.eachPanel(func(p int, panel []float64) { scalePanel(panel[:m.columns*Lanes], p, rows, columns) })
}

func scalePanel(panel []float64, p int, rows, columns []float64) {
	routines := simd.For[float64]()
	var factors [Lanes]float64
	if rows != nil {
		factors = line(rows, p)
	}
	for j := range len(panel) / Lanes {
		column := simd.Line(panel, j)
		if rows != nil {
			routines.Multiply(column, factors[:])
		}
		if columns != nil {
			routines.Affine(column, column, columns[j], 0)
		}
	}
}

// RowDots returns the inner product of each row with the same row of other, which may be m.
func (m *Dense) RowDots(other *Dense) []float64 {
	mustMatch(m.rows, other.rows)
	mustMatch(m.columns, other.columns)
	dots, routines := make([]float64, m.Panels()*Lanes), simd.For[float64]()
	ones := [Lanes]float64{}
	routines.Affine(ones[:], ones[:], 0, 1)
	m.eachPanel(func(p int, _ []float64) {
		w := borrow()
		defer w.release()
		products := w.left[:square]
		for q := range m.stored.width {
			copy(products, m.stored.tile(p, q))
			routines.Multiply(products, other.stored.tile(p, q))
			routines.Sum(dots[p*Lanes:], products, counting[:], ones[:])
		}
	})
	return dots[:m.rows]
}

// MulVec returns m·x.
func (m *Dense) MulVec(x []float64) []float64 {
	mustMatch(len(x), m.columns)
	y := make([]float64, m.Panels()*Lanes)
	m.eachPanel(func(p int, panel []float64) { addLines(y[p*Lanes:], panel, x) })
	return y[:m.rows]
}

// addLines adds to the line out the sum of the panel's first lines, with a weight each.
func addLines(out, panel, weights []float64) {
	sum := simd.For[float64]().Sum
	for from := 0; from < len(weights); from += Lanes {
		sum(out, panel[from*Lanes:], counting[:], weights[from:min(len(weights), from+Lanes)])
	}
}

// VecMul returns xᵀ·m.
func (m *Dense) VecMul(x []float64) []float64 {
	mustMatch(len(x), m.rows)
	return Sum(m.Panels(), par.Grain(m.columns*Lanes), m.columns, func(p int, y []float64) {
		part := line(x, p)
		simd.LineDots(y, m.Panel(p), part[:])
	})
}
