package gram

import (
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// An invertedIndex holds sparse rows by column, so that a new row meets only the values in its own columns.
type invertedIndex struct {
	of      kernel.Statistic
	columns map[int32][]posting // those that any slot uses
	rows    []data.Vector
	norms   []float64 // squared
}

type posting struct {
	slot  int32
	value float64
}

func (x *invertedIndex) store(slot int, row data.Vector) {
	if slot == len(x.rows) {
		x.rows, x.norms = append(x.rows, data.Vector{}), append(x.norms, 0)
	}
	for _, j := range x.rows[slot].Index {
		list := x.columns[j]
		list[slices.IndexFunc(list, func(p posting) bool { return int(p.slot) == slot })] = list[len(list)-1]
		if x.columns[j] = list[:len(list)-1]; len(list) == 1 {
			delete(x.columns, j)
		}
	}
	x.rows[slot], x.norms[slot] = row.CopyInto(x.rows[slot]), simd.Dot(row.Values, row.Values)
	for k, j := range row.Index {
		x.columns[j] = append(x.columns[j], posting{int32(slot), row.Values[k]})
	}
}

// cancelled is the share of ‖x‖² + ‖y‖² below which a distance has lost too many digits, and is summed again from differences.
const cancelled = 1e-4

// add adds the statistic between q's tail and each row to out.
func (x *invertedIndex) add(out []float64, q *query) {
	if len(x.columns) == 0 && len(q.tail.Values) == 0 {
		return
	}
	q.dots = simd.Grow(q.dots, len(x.rows))
	clear(q.dots)
	for k, j := range q.tail.Index {
		for _, p := range x.columns[j] {
			q.dots[p.slot] += q.tail.Values[k] * p.value
		}
	}
	norm := simd.Dot(q.tail.Values, q.tail.Values)
	for slot, dot := range q.dots {
		switch both := norm + x.norms[slot]; {
		case x.of == kernel.Dot:
			out[slot] += dot
		case x.of == kernel.SquaredDistance && both-2*dot >= cancelled*both:
			out[slot] += both - 2*dot
		default:
			out[slot] += kernel.Form{Of: x.of}.Eval(data.Row{Vector: q.tail}, data.Row{Vector: x.rows[slot]})
		}
	}
}
