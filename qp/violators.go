package qp

// violators finds the variables that most want to move.
//
// The very worst are often near copies of each other, so that moving a few
// satisfies them all. While that happens, it looks at only every thinning-th
// variable, which spreads its choice over more of the violators.
type violators struct {
	freedom         []freedom
	taken           []bool // by variable, during add
	found           []candidate
	thinning, round int
}

// A candidate's urge is its gradient on a scale from 0, at the extreme of the
// variables that could trade with it, to 1, at the extreme of its own kind.
type candidate struct {
	urge     float32
	variable int32
}

const (
	// Variables from anyUrge on may soon violate, those from someUrge are likely to, and those from strongUrge do.
	anyUrge, someUrge, strongUrge = -1, 0.3, 0.5
	// Thinning doubles when less than fewMoved of a working set's clear violators move, and halves above manyMoved.
	fewMoved, manyMoved, mostThinning = 0.45, 0.6, 64
)

// learn adapts the thinning to the last round's [solver.movedShare].
func (f *violators) learn(moved float64) {
	if f.round++; moved < fewMoved {
		f.thinning = min(mostThinning, max(2, 2*f.thinning))
	} else if moved > manyMoved {
		f.thinning /= 2
	}
}

// add fills slots up to end with variables whose urge is at least floor, half
// of them wanting to rise. The worst pair is always there, which ensures progress.
func (f *violators) add(slots []int32, end int, side *side, floor float64) []int32 {
	mark := func(taken bool) {
		for _, v := range slots {
			if v >= 0 {
				f.taken[v] = taken
			}
		}
	}
	take := func(v int32) { slots, f.taken[v] = append(slots, v), true }
	mark(true)
	for _, v := range side.extremes {
		if v >= 0 && !f.taken[v] {
			take(v)
		}
	}
	kept := len(slots)
	for _, c := range f.worst(side, canRise, (end-len(slots))/2, floor) {
		take(c.variable)
	}
	for _, c := range f.worst(side, canFall, end-len(slots), floor) {
		take(c.variable)
	}
	// Mix the two kinds, so that the newest part of the set has both.
	for i, j := kept+1, len(slots)-2+(len(slots)-kept)%2; i < j; i, j = i+2, j-2 {
		slots[i], slots[j] = slots[j], slots[i]
	}
	mark(false)
	return slots
}

// worst returns up to count variables that want to move one way.
func (f *violators) worst(side *side, way freedom, count int, floor float64) []candidate {
	if !(side.falling > side.rising) || count <= 0 {
		return nil
	}
	// Among many variables, a sample tells how far to thin, and gives a floor that about 1.5·count will pass.
	thinning := 1
	if stride := max(count/16, len(side.variables)/1024); stride >= 2 && len(side.variables) > 4*count {
		sample, strong := f.collect(side, way, stride, floor), 0
		for _, c := range sample {
			if c.urge > strongUrge {
				strong++
			}
		}
		thinning = max(1, min(f.thinning, strong*stride/count))
		if rank := 3*count*thinning/(2*stride) + 2; len(sample) > rank {
			selectLargest(sample, rank)
			floor = float64(sample[rank].urge) - 1e-6
		}
	}
	found := f.collect(side, way, thinning, floor)
	if len(found) > count {
		selectLargest(found, count)
		return found[:count]
	}
	return found
}

// collect returns those of every stride-th variable that are not taken and whose urge is at least floor.
func (f *violators) collect(side *side, way freedom, stride int, floor float64) []candidate {
	hide, zero, scale := &unlessFalling, side.rising, 1/(side.falling-side.rising)
	if way == canRise {
		hide, zero, scale = &unlessRising, side.falling, -scale
	}
	found, freedom := f.found[:0], f.freedom
	for k := f.round % stride; k < len(side.variables); k += stride {
		v := side.variables[k]
		if urge := (side.gradient[k] + hide[freedom[v]&free] - zero) * scale; urge >= floor && !f.taken[v] {
			found = append(found, candidate{float32(urge), v})
		}
	}
	f.found = found
	return found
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

// A clear violator's gradient is at least clearShare of the overall violation from its multiplier.
const clearShare = 0.2

// movedShare returns the share of the working set's clear violators that the inner solver has just moved.
func (s *solver) movedShare(violation float64) float64 {
	w, multipliers, all, moved := &s.working, s.multipliers(), 1.0, 1.0
	for k, v := range w.variables {
		if v < 0 {
			continue
		}
		slope := s.product[s.row(v)] - s.Target[v] - multipliers[s.group(int(v))]
		if !isIdle(slope, s.freedom[v], clearShare*violation, -clearShare*violation) {
			if all++; w.beta[k] != s.beta[v] {
				moved++
			}
		}
	}
	return moved / all
}
