package gram

import (
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// A sparse store holds compressed rows. An entry costs the right row's non-zeros, whatever the width.
type sparse[T simd.Float] struct {
	*sparseLayout
	starts       []int
	index        []int32
	values, bias []T
	norms        []float64
}

type sparseLayout struct {
	of    kernel.Statistic
	width int
	// used, if set, lists the only columns that are stored, each under its place in the list.
	used []int
	// filled lists the columns that most rows use, and origin their means.
	// Centring them costs little, and saves the digits that an offset would take.
	filled []int32
	origin []float64
	limit  float64 // on a row's squared norm
	depth  float64 // mean non-zeros in a row
}

// A sparsePanel has a line for each column that its rows use. Line 0 stays zero and stands for all others.
type sparsePanel[T simd.Float] struct {
	lines   []T
	slots   []int32 // each column's line
	columns []int32 // the columns with a line
	cells   []int32 // the places in lines that are not zero
}

// widestPanel is the width past which a panel does not keep a number for every column. Only an SVM's support rows are so wide.
const widestPanel = 1 << 24

func encodeSparse[T simd.Float](of kernel.Statistic, d *data.Set) *encoded[T] {
	l := &sparseLayout{of: of, width: d.X.Width(), limit: largest[T](), depth: float64(d.X.Stored()) / float64(d.Len())}
	if l.width > widestPanel && d.X.IsHollow() {
		l.used = d.X.UsedColumns()
	}
	if of == kernel.SquaredDistance {
		l.findFilled(sampleRows(d.X, 32))
	}
	s := reuse[sparse[T]]((&sparse[T]{sparseLayout: l}).Encode(nil, d))
	if !fitsAll[T](s, d.Len()) {
		return nil
	}
	r := radiiOf(s.norms)
	if of == kernel.Dot && simd.Size[T]() == 4 {
		l.limit = min(l.limit, 4*r.largest)
	}
	return &encoded[T]{s, d, noiseOf[T](r, fromDots[T](l.depth))}
}

func (l *sparseLayout) findFilled(sample *data.Matrix) {
	// A column that fills most rows is in the first row or the last, or else only speed is lost.
	first, last := sample.Row(0), sample.Row(sample.Len()-1)
	if len(last.Index) > len(first.Index) {
		first = last
	}
	for _, j := range first.Index {
		count, sum := 0, 0.0
		for i := range sample.Len() {
			if x := sample.Row(i).At(int(j)); x != 0 {
				count, sum = count+1, sum+x
			}
		}
		if 4*count > 3*sample.Len() {
			l.filled, l.origin = append(l.filled, j), append(l.origin, sum/float64(count))
		}
	}
}

func (s *sparse[T]) Encode(into store[T], d *data.Set) store[T] {
	e, n := reuse[sparse[T]](into), d.Len()
	e.reset(s.sparseLayout, n, d.X.Stored()+n*len(s.filled))
	e.norms = simd.Grow(e.norms, n)
	for i := range n {
		row, rest := d.X.Row(i).Split(s.width)
		norm := e.appendRow(row)
		if e.bias[i] = 0; s.of == kernel.SquaredDistance {
			norm += simd.Dot(rest, rest)
			e.bias[i] = T(norm)
		}
		if e.norms[i] = norm; !(norm <= s.limit) {
			e.norms[i] = -1
		}
	}
	return e
}

func (s *sparse[T]) reset(l *sparseLayout, rows, stored int) {
	s.sparseLayout, s.starts, s.bias = l, append(s.starts[:0], 0), simd.Grow(s.bias, rows)
	s.index, s.values = simd.Grow(s.index, stored)[:0], simd.Grow(s.values, stored)[:0]
}

// appendRow centres a row and returns its squared norm.
func (s *sparse[T]) appendRow(row data.Vector) (norm float64) {
	add := func(j int32, x float64) {
		v, stored := T(x), true
		if norm += float64(v) * float64(v); s.used != nil {
			var place int
			place, stored = slices.BinarySearch(s.used, int(j))
			j = int32(place)
		}
		if v != 0 && stored {
			s.index, s.values = append(s.index, j), append(s.values, v)
		}
	}
	next := 0 // in filled
	for k, x := range row.Values {
		j := int32(row.Column(k))
		for ; next < len(s.filled) && s.filled[next] <= j; next++ {
			if s.filled[next] == j {
				x -= s.origin[next]
			} else {
				add(s.filled[next], -s.origin[next])
			}
		}
		add(j, x)
	}
	for ; next < len(s.filled); next++ {
		add(s.filled[next], -s.origin[next])
	}
	s.starts = append(s.starts, len(s.values))
	return norm
}

func (s *sparse[T]) Fits(i int) bool { return s.norms[i] >= 0 }

func (s *sparse[T]) Cost() float64 { return sparseCost * s.depth }

func (s *sparse[T]) Gather(into store[T], rows []int32) store[T] {
	g := reuse[sparse[T]](into)
	g.reset(s.sparseLayout, len(rows), 0)
	for k, i := range rows {
		from, to := s.starts[i], s.starts[i+1]
		g.index, g.values = append(g.index, s.index[from:to]...), append(g.values, s.values[from:to]...)
		g.starts, g.bias[k] = append(g.starts, len(g.values)), s.bias[i]
	}
	return g
}

func (s *sparse[T]) Load(p *panel[T], rows []int32) {
	p.bias = take(p.bias, s.bias, p.padded(rows))
	stored, lanes := 0, int32(simd.Lanes[T]())
	for _, i := range rows {
		stored += s.starts[i+1] - s.starts[i]
	}
	q := &p.sparse
	width := s.width
	if s.used != nil {
		width = len(s.used)
	}
	q.clear(width, 1+min(stored, width))
	lines, slots, columns, cells := q.lines, q.slots, simd.Grow(q.columns, stored+1), simd.Grow(q.cells, stored)
	used, filled := int32(0), 0
	for lane, i := range rows {
		values := s.values[s.starts[i]:s.starts[i+1]]
		for k, j := range s.index[s.starts[i]:s.starts[i+1]] {
			// Whether a column is new cannot be predicted, so it is worked into arithmetic, not a branch.
			isNew := int32(uint32(slots[j]-1) >> 31)
			columns[used], used = j, used+isNew
			slot := slots[j] + isNew*used
			cell := slot*lanes + int32(lane)
			slots[j], lines[cell], cells[filled] = slot, values[k], cell
			filled++
		}
	}
	q.columns, q.cells = columns[:used], cells
}

// clear undoes the last load, and makes room for the next.
func (q *sparsePanel[T]) clear(width, lines int) {
	for _, cell := range q.cells {
		q.lines[cell] = 0
	}
	for _, j := range q.columns {
		q.slots[j] = 0
	}
	q.cells, q.columns = q.cells[:0], q.columns[:0]
	if len(q.slots) < width {
		q.slots = make([]int32, width)
	}
	if len(q.lines) < lines*simd.Lanes[T]() {
		q.lines = simd.Make[T](3 * lines / 2 * simd.Lanes[T]())
	}
}

func (s *sparse[T]) Fill(block []T, p *panel[T], from int) {
	to, scale := from+len(block)/simd.Lanes[T](), T(1)
	if s.of == kernel.SquaredDistance {
		scale = -2
	}
	simd.For[T]().SparseDots(block, p.sparse.lines, p.sparse.slots, s.starts[from:to+1], s.index, s.values, p.bias, s.bias[from:to], scale)
}
