package gram

import (
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// A shelf holds the rows of [Panels] as one source of the plan sees them.
type shelf interface {
	// Load sets q to a row, which it need not copy.
	Load(q *query, row data.Row)
	// store copies q's row into a slot that is in use, or the first that is not.
	store(slot int, q *query)
	// Fill sets out, which is whole lines, to the statistic between q's row and each slot.
	Fill(out []float64, q *query)
	// self returns the statistic between q's row and a copy of it.
	self(q *query) float64
}

// A query is a probe's row, in the form that one shelf takes.
type query struct {
	row data.Row
	// head has the row's values in a split shelf's full columns, and tail its other non-zeros.
	head []float64
	tail data.Vector
	// The rest is scratch memory.
	mapped [2]data.Vector
	dots   []float64
}

func newShelf(source *planSource) shelf {
	switch statistic := source.statistic.(type) {
	case kernel.Form:
		return newSplitShelf(statistic.Of, source.rows.X)
	case kernel.White: // a probe's row is never a stored one
		return &pairShelf{statistic: kernel.Func(func(_, _ data.Row) float64 { return 0 })}
	case kernel.Subsequence:
		return &textShelf{pairShelf{statistic: statistic}, statistic}
	}
	return &pairShelf{statistic: source.statistic}
}

// A pairShelf calls a kernel that has no formula, once for each slot.
type pairShelf struct {
	statistic kernel.Kernel
	rows      []data.Row
}

func (s *pairShelf) Load(q *query, row data.Row) { q.row = row }

func (s *pairShelf) store(slot int, q *query) {
	if slot == len(s.rows) {
		s.rows = append(s.rows, data.Row{})
	}
	row := q.row
	row.Vector, row.Text = row.CopyInto(s.rows[slot].Vector), strings.Clone(row.Text)
	s.rows[slot] = row
}

func (s *pairShelf) Fill(out []float64, q *query) {
	clear(out[len(s.rows):])
	for slot, row := range s.rows {
		out[slot] = s.statistic.Eval(q.row, row)
	}
}

func (s *pairShelf) self(q *query) float64 { return s.statistic.Eval(q.row, q.row) }

// A textShelf puts the query's text in all lanes, where it meets a line's worth of stored ones at once.
type textShelf struct {
	pairShelf
	subsequence kernel.Subsequence
}

func (s *textShelf) Fill(out []float64, q *query) {
	lanes, room, counter := simd.Lanes[float64](), borrow[float64](), subsequences[float64]{Subsequence: s.subsequence}
	defer room.release()
	q.head = spell(q.head, -1, func(int) string { return q.row.Text })
	for from := 0; from < len(s.rows); from += lanes {
		room.lines = spell(room.lines, -2, func(lane int) string { return s.rows[min(from+lane, len(s.rows)-1)].Text })
		copy(out[from:], counter.count(&room.matches, q.head, room.lines))
	}
}

// A splitShelf computes a statistic, which is a sum over the columns, in two
// parts. The columns that many rows fill lie in panels, where distances are
// summed from differences. All others, however many, are in an inverted index.
type splitShelf struct {
	product simd.Product[float64]
	full    []int32 // ascending
	// leading says that full is 0, 1, 2, ….
	leading bool
	nudge   float64 // keeps χ² from dividing 0 by 0
	panels  []float64
	tails   invertedIndex
}

func newSplitShelf(of kernel.Statistic, sample *data.Matrix) *splitShelf {
	routines := simd.For[float64]()
	s := &splitShelf{full: fullColumns(sample), tails: invertedIndex{of: of, columns: map[int32][]posting{}}}
	s.leading = len(s.full) == 0 || int(s.full[len(s.full)-1]) == len(s.full)-1
	switch of {
	case kernel.Dot:
		s.product = routines.Dots
	case kernel.SquaredDistance:
		s.product = routines.Distances
	case kernel.ChiSquared:
		s.product, s.nudge = routines.ChiSquares, math.Pow(largest[float64](), -2)
	}
	return s
}

// fullColumns lists the columns that cost less in panels than in an index.
func fullColumns(x *data.Matrix) (full []int32) {
	if !x.IsSparse() {
		return data.Positions[int32](0, x.Width())
	}
	sample, counts := sampleRows(x, 256), map[int32]int{}
	for i := range sample.Len() {
		for _, j := range sample.Row(i).Index {
			if counts[j]++; counts[j] == 2+sample.Len()/4 {
				full = append(full, j)
			}
		}
	}
	slices.Sort(full)
	return full
}

func (s *splitShelf) Load(q *query, row data.Row) {
	q.head = simd.Grow(q.head, len(s.full))
	q.tail.Index, q.tail.Values = q.tail.Index[:0], q.tail.Values[:0]
	if s.leading && row.Index == nil && len(row.Values) == len(s.full) {
		copy(q.head, row.Values)
	} else {
		s.split(q, row.Vector)
	}
	for k := 0; s.nudge != 0 && k < len(q.head); k++ {
		q.head[k] += s.nudge
	}
}

func (s *splitShelf) split(q *query, row data.Vector) {
	clear(q.head)
	next := 0 // in full
	for k, x := range row.Values {
		j := int32(row.Column(k))
		for next < len(s.full) && s.full[next] < j {
			next++
		}
		if next < len(s.full) && s.full[next] == j {
			q.head[next] = x
		} else if x != 0 {
			q.tail.Index, q.tail.Values = append(q.tail.Index, j), append(q.tail.Values, x)
		}
	}
}

func (s *splitShelf) store(slot int, q *query) {
	lanes := simd.Lanes[float64]()
	size := lanes * len(s.full)
	if used := len(s.panels); slot/lanes*size == used {
		old := s.panels
		s.panels = simd.Grow(s.panels, used+size)
		if cap(s.panels) != cap(old) {
			copy(s.panels, old)
		}
		clear(s.panels[used:])
	}
	for k, x := range q.head {
		s.panels[slot/lanes*size+k*lanes+slot%lanes] = x
	}
	s.tails.store(slot, q.tail)
}

// noBias is a line of zeros.
var noBias [32]float64

func (s *splitShelf) Fill(out []float64, q *query) {
	lanes, depth := simd.Lanes[float64](), len(s.full)
	if depth == 0 {
		clear(out)
	}
	for from := 0; from < len(out) && depth > 0; from += lanes {
		s.product(out[from:], s.panels[from*depth:], q.head, depth, depth, noBias[:], noBias[:1], 1)
	}
	s.tails.add(out, q)
}

func (s *splitShelf) self(q *query) float64 {
	if s.tails.of != kernel.Dot {
		return 0
	}
	return simd.Dot(q.head, q.head) + simd.Dot(q.tail.Values, q.tail.Values)
}
