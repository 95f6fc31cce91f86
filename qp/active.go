package qp

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/internal/simd"
)

// A side is the active part of one group of variables, as the last scan saw it.
type side struct {
	variables []int32
	gradient  []float64
	// rising is the least gradient among the variables that can rise, and
	// falling the greatest among those that can fall. At the optimum, falling ≤ rising.
	rising, falling float64
	extremes        [2]int32 // the variables that set rising and falling, or −1
	free            int
	freeGradient    float64 // summed
}

// activeRows lists rows by their position in the problem and in the kernel matrix.
type activeRows struct{ positions, inMatrix []int32 }

// A batch is the rows that were dropped together, and the coefficients that
// the rows that stayed had at that moment.
type batch struct {
	activeRows
	stayed       []int32
	coefficients []float64
}

func (s *solver) activateAll() {
	for group := range s.groups() {
		from, to := s.span(group)
		side := &s.active[group]
		side.variables, side.gradient = simd.Grow(side.variables, to-from), simd.Grow(side.gradient, to-from)
		for k := range side.variables {
			side.variables[k] = int32(from + k)
			s.freedom[from+k] &^= shrunk
		}
	}
	for len(s.positions) < len(s.Rows) {
		s.positions = append(s.positions, int32(len(s.positions)))
	}
	s.rows, s.dropped = activeRows{s.positions[:len(s.Rows)], s.Rows}, s.dropped[:0]
}

// Adding these to a gradient hides the variables that cannot rise, or cannot fall, without a branch.
var (
	unlessRising  = [4]float64{0: math.Inf(1), canFall: math.Inf(1)}
	unlessFalling = [4]float64{0: math.Inf(-1), canRise: math.Inf(-1)}
	ifFree        = [4]float64{free: 1}
)

// scan refreshes the active gradients, and returns the largest violation, or NaN if a gradient is not finite.
func (s *solver) scan() (violation float64) {
	product, target, freedom := s.product, s.Target, s.freedom
	for group := range s.groups() {
		side := &s.active[group]
		rising, falling, count, sum := math.Inf(1), math.Inf(-1), 0.0, 0.0
		if len(s.Sums) == 0 {
			rising, falling = 0, 0 // without a sum, a variable can move alone
		}
		side.extremes = [2]int32{-1, -1}
		gradient := side.gradient[:len(side.variables)]
		for k, v := range side.variables {
			g, f := product[s.row(v)]-target[v], freedom[v]&free
			gradient[k] = g
			if up := g + unlessRising[f]; up < rising {
				rising, side.extremes[0] = up, v
			}
			if down := g + unlessFalling[f]; down > falling {
				falling, side.extremes[1] = down, v
			}
			count, sum = count+ifFree[f], sum+g*ifFree[f]
		}
		if sum*0 != 0 {
			return math.NaN()
		}
		side.rising, side.falling, side.free, side.freeGradient = rising, falling, int(count), sum
		violation = max(violation, falling-rising)
	}
	return violation
}

// free returns the number of variables that the last scan found between their bounds.
func (s *solver) free() int { return s.active[0].free + s.active[1].free }

// multipliers estimates each sum's multiplier: from the free variables, or
// else as the middle of the interval that the bounded ones leave.
func (s *solver) multipliers() (m [2]float64) {
	for group := range s.Sums {
		side := &s.active[group]
		if m[group] = side.middle(); side.free > 0 {
			m[group] = side.freeGradient / float64(side.free)
		}
	}
	return m
}

func (d *side) middle() float64 {
	switch noRise, noFall := math.IsInf(d.rising, 0), math.IsInf(d.falling, 0); {
	case noRise && noFall:
		return 0
	case noRise:
		return d.falling
	case noFall:
		return d.rising
	}
	return (d.rising + d.falling) / 2
}

// Dropping variables pays once there are shrinkRows active rows and one in shrinkOneIn can go.
const shrinkRows, shrinkOneIn = 128, 6

// shrink drops the variables that are at a bound and pressed firmly against it, once there are enough of them.
func (s *solver) shrink(violation float64) {
	total, idle := 0, 0
	for group := range s.groups() {
		side := &s.active[group]
		low, high := side.band(violation)
		for k := 0; k < len(side.variables); k += 1 + len(side.variables)/256 {
			if total++; isIdle(side.gradient[k], s.freedom[side.variables[k]], low, high) {
				idle++
			}
		}
	}
	if len(s.rows.positions) < shrinkRows || idle*shrinkOneIn < total {
		return
	}
	stays := make([]bool, len(s.Rows))
	for group := range s.groups() {
		side, kept := &s.active[group], 0
		low, high := side.band(violation)
		for k, v := range side.variables {
			if isIdle(side.gradient[k], s.freedom[v], low, high) {
				s.freedom[v] |= shrunk
			} else {
				side.variables[kept], side.gradient[kept], stays[s.row(v)] = v, side.gradient[k], true
				kept++
			}
		}
		side.variables, side.gradient = side.variables[:kept], side.gradient[:kept]
	}
	s.dropRows(stays)
}

// band returns the gradients between which the multiplier is expected to stay. A narrower band costs more in wrong drops than it saves.
func (d *side) band(violation float64) (low, high float64) {
	return d.middle() - violation/2, d.middle() + violation/2
}

func isIdle(g float64, f freedom, low, high float64) bool {
	return g+unlessRising[f&free] > high && g+unlessFalling[f&free] < low
}

func (s *solver) dropRows(stays []bool) {
	n := 0
	for _, r := range s.rows.positions {
		if stays[r] {
			n++
		}
	}
	all := s.rows.positions
	positions, inMatrix, coefficients := make([]int32, len(all)), make([]int32, len(all)), make([]float64, n)
	kept, gone := 0, n
	for _, r := range all {
		at := gone
		if stays[r] {
			at, coefficients[kept] = kept, s.coefficient[r]
			kept++
		} else {
			gone++
		}
		positions[at], inMatrix[at] = r, s.Rows[r]
	}
	s.rows = activeRows{positions[:n], inMatrix[:n]}
	s.dropped = append(s.dropped, batch{activeRows{positions[n:], inMatrix[n:]}, s.rows.positions, coefficients})
}

// restore brings each dropped batch up to date from the change since it left, and makes all rows active.
func (s *solver) restore(ctx context.Context) error {
	for i := range s.dropped {
		b := &s.dropped[i]
		s.change.reset()
		for k, r := range b.stayed {
			s.change.add(s.Rows[r], s.coefficient[r]-b.coefficients[k])
		}
		if err := s.addProduct(ctx, &b.activeRows); err != nil {
			return err
		}
	}
	s.activateAll()
	return nil
}
