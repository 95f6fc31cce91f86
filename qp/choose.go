package qp

import (
	"math"
	"slices"
)

// line is the number of slots that each group of a working set is padded to a multiple of.
const line = 64

// Slots that hold no variable.
const (
	padding = -1
	// slack takes up the moves of the other variables when their sum is not fixed. It has no kernel row.
	slack = -2
	// vacated is padding that keeps the kernel row of the variable that it held.
	vacated = -3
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

	chosen     []uint8 // by variable: 1 while it is in the set being built, 2 if it was new to the last one
	round, thin int
	picks      []int32
	candidates []candidate
	sums       []float64
}

// A candidate is a variable with how strongly it wants to move.
type candidate struct {
	urge     float32
	variable int32
}

// size returns the number of variables to work on. A larger set costs its
// square in kernel entries and slows each step, but saves rounds over all rows,
// most of all when it can hold every free variable.
func (s *solver) size() int {
	active, free := 0, 0
	for _, side := range s.active {
		active, free = active+len(side.variables), free+side.free
	}
	size := kBase*math.Sqrt(float64(active)) + kFree*float64(free)
	if float64(free) > kWhole {
		size = min(kMax, max(256, float64(active)/kPart))
	}
	return (int(min(size, kWhole*1.2)) + line - 1) / line * line
}

// choose fills the working set with free variables and the worst violators.
func (s *solver) choose() {
	w, size := &s.working, s.size()
	if w.chosen == nil {
		w.chosen = make([]uint8, len(s.beta))
	}
	w.round++
	if s.extend(size) {
		s.describe()
		return
	}
	previous := slices.Clone(w.variables)
	w.variables, w.ends = w.variables[:0], w.ends[:0]
	free := s.active[0].free + s.active[1].free
	for group := range s.groups() {
		side, room := &s.active[group], size
		if s.groups() == 2 {
			room = max(line, (size*(2*side.free+1)/(2*free+2)+line/2)/line*line)
		}
		if len(s.Sums) == 0 {
			w.variables, room = append(w.variables, slack), room-1
		}
		w.variables = w.pad(append(w.variables, s.pick(group, room, previous)...))
		w.ends = append(w.ends, len(w.variables))
	}
	s.describe()
}

// extend keeps the working set and adds the worst violators outside it, if it
// holds all free variables and is mostly made of them. Its tile then stays valid.
func (s *solver) extend(size int) bool {
	w, side := &s.working, &s.active[0]
	inside := 0
	for _, v := range w.variables {
		if v >= 0 && s.freedom[v] == free {
			inside++
		}
	}
	if len(w.ends) != 1 || inside < side.free || float64(inside) < kLive*float64(len(w.variables)) || float64(len(w.variables)) > kWhole*kOver {
		return false
	}
	for k, v := range w.variables {
		if v >= 0 && s.freedom[v]&shrunk != 0 {
			w.variables[k] = vacated
		}
	}
	for w.variables[len(w.variables)-1] == padding {
		w.variables = w.variables[:len(w.variables)-1]
	}
	w.variables = w.pad(s.addViolators(side, w.variables, len(w.variables)+max(line, min(size-inside, len(w.variables)/2)), kFloor))
	w.ends[0] = len(w.variables)
	return true
}

func (w *workingSet) pad(slots []int32) []int32 {
	for len(slots)%line != 0 {
		slots = append(slots, padding)
	}
	return slots
}

// pick returns at most room variables of a group.
func (s *solver) pick(group, room int, previous []int32) []int32 {
	w, side := &s.working, &s.active[group]
	if len(side.variables) <= room {
		return side.variables
	}
	picks := w.picks[:0]
	if float64(side.free) <= 0.85*float64(room) {
		for _, v := range side.variables {
			if s.freedom[v] == free {
				picks = append(picks, v)
			}
		}
	} else {
		from, to := s.span(group)
		for _, v := range slices.Backward(previous) {
			if int(v) >= from && int(v) < to && s.freedom[v] == free && float64(len(picks)) < kKeep*float64(room) {
				picks = append(picks, v)
			}
		}
		slices.Reverse(picks)
	}
	w.picks = s.addViolators(side, picks, room, -1)
	return w.picks
}

// addViolators fills slots up to room with variables whose urge is at least floor.
func (s *solver) addViolators(side *side, slots []int32, room int, floor float64) []int32 {
	chosen := s.working.chosen
	mark := func(value uint8) {
		for _, v := range slots {
			if v >= 0 {
				chosen[v] = value
			}
		}
	}
	take := func(v int32) { slots, chosen[v] = append(slots, v), 1 }
	mark(1)
	for _, v := range side.extremes {
		if v >= 0 && chosen[v] == 0 {
			take(v)
		}
	}
	kept := len(slots)
	for _, c := range s.violators(side, (room-len(slots))/2, -1, floor) {
		take(c.variable)
	}
	for _, c := range s.violators(side, room-len(slots), 1, floor) {
		take(c.variable)
	}
	interleave(slots[kept:])
	mark(0)
	return slots
}

// interleave mixes the two halves of picks, so that any run of them has variables that want each way.
func interleave(picks []int32) {
	for i, j := 1, len(picks)-2+len(picks)%2; i < j; i, j = i+2, j-2 {
		picks[i], picks[j] = picks[j], picks[i]
	}
}

// violators returns the count variables not yet chosen whose gradient, times
// sign, is largest, among those that hide leaves visible.
func (s *solver) violators(side *side, count int, sign, floor float64) []candidate {
	hide, opposite := &unlessFalling, side.rising
	if sign < 0 {
		hide, opposite = &unlessRising, side.falling
	}
	w, freedom, chosen := &s.working, s.freedom, s.working.chosen
	span := side.falling - side.rising
	if !(span > 0) || count <= 0 {
		return nil
	}
	// Urges run from 0 at the other side's extreme to 1 at this side's. Those a little below 0 may soon violate too.
	scale := sign / span
	collect := func(stride int) {
		found := w.candidates[:0]
		for k := w.round % stride; k < len(side.variables); k += stride {
			v := side.variables[k]
			if urge := (side.gradient[k] + hide[freedom[v]&free] - opposite) * scale; urge >= floor && chosen[v] == 0 {
				found = append(found, candidate{float32(urge), v})
			}
		}
		w.candidates = found
	}
	// A sample gives a floor that about one and a half times count variables pass.
	const sampled = 24
	thin := 1
	if stride := max(3*count/(2*sampled), len(side.variables)/1024); stride >= 2 && len(side.variables) > 4*count {
		collect(stride)
		strong := 0
		for _, c := range w.candidates {
			if c.urge > float32(kStrong) {
				strong++
			}
		}
		thin = max(1, min(w.thin, strong*stride/count))
		if rank := 3*count*thin/(2*stride) + 2; len(w.candidates) > rank {
			selectLargest(w.candidates, rank)
			floor = float64(w.candidates[rank].urge) - 1e-6
		}
	}
	if collect(thin); len(w.candidates) > count {
		selectLargest(w.candidates, count)
		return w.candidates[:count]
	}
	return w.candidates
}

// selectLargest puts the candidate of rank k at k, with those of larger urge before it (Hoare's quickselect).
func selectLargest(c []candidate, k int) {
	for low, high := 0, len(c)-1; low < high; {
		pivot, i, j := c[(low+high)/2].urge, low, high
		for i <= j {
			for c[i].urge > pivot {
				i++
			}
			for c[j].urge < pivot {
				j--
			}
			if i <= j {
				c[i], c[j] = c[j], c[i]
				i, j = i+1, j-1
			}
		}
		if k <= j {
			high = j
		} else if low = i; k < i {
			return
		}
	}
}

// describe copies what the inner solver needs to know of each slot.
func (s *solver) describe() {
	w := &s.working
	n := len(w.variables)
	w.rows = slices.Grow(w.rows[:0], n)[:n]
	for _, values := range []*[]float64{&w.beta, &w.lower, &w.upper, &w.gradient} {
		*values = slices.Grow((*values)[:0], n)[:n]
	}
	from := 0
	for group, to := range w.ends {
		middle := s.active[group].middle()
		for k := from; k < to; k++ {
			switch v := w.variables[k]; v {
			case padding:
				w.rows[k], w.beta[k], w.lower[k], w.upper[k], w.gradient[k] = s.Rows[0], 0, 0, 0, 0
			case vacated:
				w.beta[k], w.lower[k], w.upper[k], w.gradient[k] = 0, 0, 0, 0
			case slack:
				w.rows[k], w.beta[k], w.lower[k], w.upper[k], w.gradient[k] = s.Rows[0], 0, math.Inf(-1), math.Inf(1), -middle
			default:
				r := s.row(v)
				w.rows[k], w.beta[k], w.lower[k], w.upper[k] = s.Rows[r], s.beta[v], s.Lower[v], s.Upper[v]
				w.gradient[k] = s.product[r] - s.Target[v] - middle
			}
		}
		from = to
	}
}
