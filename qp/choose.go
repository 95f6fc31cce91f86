package qp

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/simd"
)

// line is the number of slots that each group of a working set is padded to a multiple of.
const line = 64

// Slots that hold no variable.
const (
	padding = -1
	// vacated is padding that keeps the kernel row of the variable that it held.
	vacated = -2
	// slack takes up the moves of the other variables when their sum is not fixed. It has no kernel row.
	slack = -3
)

// A workingSet is the small problem of one round. Its slices have a value per slot.
type workingSet struct {
	variables          []int32
	rows               []int32 // in the kernel matrix
	beta, lower, upper []float64
	// gradient is measured from the middle of its group's violating range.
	gradient []float64
	// ends holds the slot after each group's last.
	ends []int
	// moves is the last round's change, by slot.
	moves change
}

// group returns the group of a slot.
func (w *workingSet) group(slot int) int {
	if slot < w.ends[0] {
		return 0
	}
	return 1
}

// freedom returns the ways in which a slot can move.
func (w *workingSet) freedom(slot int) freedom {
	return freedomOf(w.beta[slot], w.lower[slot], w.upper[slot])
}

// used returns the number of slots before the last padding.
func (w *workingSet) used() int {
	n := len(w.variables)
	for w.variables[n-1] == padding {
		n--
	}
	return n
}

// A larger working set costs its square in kernel entries and slows each step,
// but saves rounds over all rows, most of all when it holds every free variable.
// These were measured on the benchmark cases, where each is on a wide plateau.
const (
	// Up to wholeFree free variables all go in, with a margin of violators that grows with the root of the active rows.
	wholeFree, freeMargin, rootShare = 900, 1.3, 3
	// With more, the set takes a fifth of the active variables or freeShare of the free ones, within these limits.
	freeShare, smallestPart, largestPart = 0.6, 256, 1024
	// keptShare of such a set is free variables from the last one, which damps zigzagging.
	keptShare = 0.4
	// A pivoter's set is its basis, with such a margin.
	basisMargin = 1.2
	// A set is extended, not rebuilt, while liveShare of it is free variables and it is within largestSet.
	liveShare, largestSet = 0.35, 1344
)

// isSmall reports whether the whole problem is one working set. Where that
// is only to save entries, it lasts as long as SMO gets on, since each step passes over all variables.
func (s *solver) isSmall() bool {
	n := len(s.beta)
	return n <= smallestPart || (n <= s.whole && n == len(s.Rows) && s.steps < stepsPerSlot*n)
}

func (s *solver) size() int {
	active, free := 0.0, 0.0
	for _, side := range s.active {
		active, free = active+float64(len(side.variables)), free+float64(side.free)
	}
	size := min(rootShare*math.Sqrt(active)+freeMargin*free, 1.2*wholeFree)
	if s.pivoter != nil {
		size = basisMargin*float64(len(s.pivoter.variables)) + min(rootShare*math.Sqrt(active)+line/2, largestPart)
	} else if free > wholeFree {
		size = min(max(active/5, freeShare*free, smallestPart), largestPart)
	}
	return simd.RoundUp(int(size), line)
}

// choose fills the working set with free variables and the worst violators.
func (s *solver) choose() {
	defer s.describe()
	w, size := &s.working, s.size()
	if !s.isSmall() && s.pivoter == nil && s.extend(size) {
		return
	}
	previous := w.variables
	w.variables, s.slots, w.ends = s.slots[:0], previous, w.ends[:0]
	for group := range s.groups() {
		room := size
		if s.isSmall() {
			room = len(s.beta) + 1
		} else if s.groups() == 2 {
			share := float64(2*s.active[group].free+1) / float64(2*s.free()+2)
			room = line * max(1, int(math.Round(share*float64(size)/line)))
		}
		end := len(w.variables) + room
		if len(s.Sums) == 0 {
			w.variables = append(w.variables, slack)
		}
		w.variables = pad(s.pick(w.variables, end, group, previous))
		w.ends = append(w.ends, len(w.variables))
	}
}

// pick adds variables of a group to slots, up to end.
func (s *solver) pick(slots []int32, end, group int, previous []int32) []int32 {
	side, room := &s.active[group], float64(end-len(slots))
	switch {
	case float64(len(side.variables)) <= room:
		return append(slots, side.variables...)
	case s.pivoter != nil:
		slots = s.appendFree(slots, s.pivoter.variables, group)
		end = max(end, len(slots)+line/2)
	case float64(side.free) <= 0.85*room:
		slots = s.appendFree(slots, side.variables, group)
	default:
		first := len(slots)
		slots = s.appendFree(slots, previous, group)
		slots = slices.Delete(slots, first, max(first, len(slots)-int(keptShare*room))) // the newest are last
	}
	return s.violators.add(slots, end, side, anyUrge)
}

// appendFree adds to slots those of the variables that are in a group and free.
func (s *solver) appendFree(slots, variables []int32, group int) []int32 {
	from, to := s.span(group)
	for _, v := range variables {
		if int(v) >= from && int(v) < to && s.freedom[v] == free {
			slots = append(slots, v)
		}
	}
	return slots
}

// extend keeps the working set and adds the worst violators outside it, if it
// holds all free variables and is largely made of them. Its tile then stays valid.
func (s *solver) extend(size int) bool {
	w, side := &s.working, &s.active[0]
	if len(w.ends) != 1 || len(w.variables) > largestSet {
		return false
	}
	s.slots = s.appendFree(s.slots[:0], w.variables, 0)
	inside := len(s.slots)
	if inside < side.free || float64(inside) < liveShare*float64(len(w.variables)) {
		return false
	}
	for k, v := range w.variables {
		if v >= 0 && s.freedom[v]&shrunk != 0 {
			w.variables[k] = vacated
		}
	}
	w.variables = w.variables[:w.used()]
	more := max(line, min(size-inside, len(w.variables)/2))
	w.variables = pad(s.violators.add(w.variables, len(w.variables)+more, side, someUrge))
	w.ends[0] = len(w.variables)
	return true
}

func pad(slots []int32) []int32 {
	for len(slots)%line != 0 {
		slots = append(slots, padding)
	}
	return slots
}

// describe copies what the inner solver needs to know of each slot.
func (s *solver) describe() {
	w := &s.working
	n := len(w.variables)
	w.rows = append(w.rows, make([]int32, max(0, n-len(w.rows)))...)[:n]
	for _, values := range []*[]float64{&w.beta, &w.lower, &w.upper, &w.gradient} {
		*values = simd.Grow(*values, n)
		clear(*values)
	}
	from := 0
	for group, to := range w.ends {
		middle := s.active[group].middle()
		for k := from; k < to; k++ {
			switch v := w.variables[k]; v {
			case vacated:
			case padding:
				w.rows[k] = s.Rows[0]
			case slack:
				w.rows[k], w.lower[k], w.upper[k], w.gradient[k] = s.Rows[0], math.Inf(-1), math.Inf(1), -middle
			default:
				r := s.row(v)
				w.rows[k], w.beta[k], w.lower[k], w.upper[k] = s.Rows[r], s.beta[v], s.Lower[v], s.Upper[v]
				w.gradient[k] = s.product[r] - s.Target[v] - middle
			}
		}
		from = to
	}
}
