package qp

import "sync"

// A workspace is the memory that one solver leaves to the next. Many class
// pairs would otherwise spend a third of their time on touching fresh pages.
type workspace struct {
	solver    solver
	active    [2]side
	working   workingSet
	violators violators
	change    change
	outside   activeRows // of the working set
	positions []int32    // 0, 1, 2, …
	sums      []float64  // by active row
	latest    []int32    // by row of the kernel matrix, for merging
	slots     []int32
	marks     []bool // by variable or row; whoever sets one clears it again
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func (w *workspace) reset(freedom []freedom) {
	for group, old := range w.active {
		w.active[group] = side{variables: old.variables[:0], gradient: old.gradient[:0]}
	}
	w.working.variables, w.working.ends = w.working.variables[:0], w.working.ends[:0]
	if len(w.marks) < len(freedom) {
		w.marks = make([]bool, len(freedom))
	}
	w.violators = violators{freedom: freedom, taken: w.marks, found: w.violators.found}
	w.change.reset()
}

// A change lists moves of coefficients, by row of the kernel matrix.
type change struct {
	rows    []int32
	amounts []float64
}

func (c *change) reset() { c.rows, c.amounts = c.rows[:0], c.amounts[:0] }

func (c *change) add(row int32, amount float64) {
	if amount != 0 {
		c.rows, c.amounts = append(c.rows, row), append(c.amounts, amount)
	}
}
