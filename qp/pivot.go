package qp

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/internal/simd"
)

// A pivoter improves working sets where K is so badly conditioned that SMO
// zigzags, as with a large C. It is the active-set method (Scheinberg, 2006).
//
// All basic variables have their sum's multiplier as their gradient. A step
// moves the worst violator j, and the basis with it so that this stays so:
//
//	dⱼ = 1,  H_BB·d_B + H_Bj = E_B·λ,  Eᵀ·d = 0.
//
// The step ends at the minimum, where j joins the basis; at j's bound; or at the
// bound of a basic variable, which leaves. It costs the square of the basis, but
// the steps are about as few as the variables that must reach or leave a bound.
type pivoter struct {
	basis
	// ways has, by slot, the freedom of the variables outside the basis.
	ways      []freedom
	direction change // by slot
	y, curve  []float64
	// steps counts a round's work, in steps of SMO.
	steps int
}

// improve is that of an engine. The set holds the free variables of the basis.
func (p *pivoter) improve(ctx context.Context, w *workingSet, violation, stop float64) (steps int, err error) {
	if err := p.engine.load(ctx, w, violation); err != nil {
		return 0, err
	}
	if p.w == nil {
		p.w = w
		if err := p.open(ctx); err != nil {
			return 0, err
		}
	}
	p.steps, p.curve, p.ways = 0, simd.Grow(p.curve, len(w.variables)), p.ways[:0]
	for k := range w.variables {
		p.ways = append(p.ways, w.freedom(k))
	}
	p.locate()
	for more := len(p.slots) > 0; more && ctx.Err() == nil; {
		more = p.level()
	}
	for pivots := 0; pivots < 2*len(w.variables) && len(p.slots) < largestBasis && ctx.Err() == nil; pivots++ {
		j, slope := p.worst()
		if !(slope > stop/2) {
			break
		}
		for more := true; more; {
			more = p.enter(j)
		}
	}
	return p.steps, ctx.Err()
}

// multipliers returns the mean gradient of each sum's basic variables.
func (p *pivoter) multipliers() (mean [2]float64) {
	var count [2]float64
	for _, slot := range p.slots {
		group := p.w.group(int(slot))
		mean[group], count[group] = mean[group]+p.w.gradient[slot], count[group]+1
	}
	return [2]float64{mean[0] / count[0], mean[1] / count[1]}
}

// worst returns the slot outside the basis that has the steepest slope in a way that it can go.
func (p *pivoter) worst() (j int, slope float64) {
	for _, slot := range p.slots {
		p.ways[slot] = 0
	}
	multipliers, from := p.multipliers(), 0
	for group, to := range p.w.ends {
		ways, multiplier := p.ways[from:to], multipliers[group]
		for k, g := range p.w.gradient[from:to] {
			if s := multiplier - g - unlessRising[ways[k]&free]; s > slope {
				j, slope = from+k, s
			}
			if s := g - multiplier + unlessFalling[ways[k]&free]; s > slope {
				j, slope = from+k, s
			}
		}
		from = to
	}
	return j, slope
}

// aim sets the direction by [basis.solve].
func (p *pivoter) aim(sums [2]float64) (curvature float64) {
	p.direction = change{append(p.direction.rows[:0], p.slots...), simd.Grow(p.direction.amounts, len(p.slots))}
	return p.solve(p.direction.amounts, p.y, sums)
}

// level takes Newton's step on the basis alone, and reports whether it has further to go.
func (p *pivoter) level() bool {
	p.y = simd.Grow(p.y, len(p.slots))
	multipliers := p.multipliers()
	for k, slot := range p.slots {
		p.y[k] = p.w.gradient[slot] - multipliers[p.w.group(int(slot))]
	}
	p.forward(p.y)
	p.aim([2]float64{})
	blocker := p.move(1)
	if blocker < 0 || p.count(p.w.group(int(p.slots[blocker]))) == 1 {
		return false
	}
	p.leave(blocker)
	return true
}

// enter moves slot j, and reports whether it has further to go.
func (p *pivoter) enter(j int) bool {
	var sums [2]float64
	group := p.w.group(j)
	p.y, sums[group] = simd.Grow(p.y, len(p.slots)), 1
	pivot := p.project(p.y, j)
	curvature, slope := pivot+p.aim(sums), p.w.gradient[j]-p.multipliers()[group]
	p.direction.add(int32(j), 1)
	blocker := p.move(-slope / max(curvature, distinct*p.rho))
	switch p.ways[j] = p.w.freedom(j); {
	case blocker < 0:
		p.admit(j, p.y, pivot)
	case blocker < len(p.slots):
		if p.leave(blocker); p.count(group) > 0 {
			return true
		}
		p.join(j)
	}
	return false
}

func (p *pivoter) leave(k int) {
	p.ways[p.slots[k]] = p.w.freedom(int(p.slots[k]))
	p.drop(k)
	p.refresh()
}

// move goes along the direction by step, or as far as the bounds allow. It
// returns the position in the direction of the variable that stopped it, or −1.
func (p *pivoter) move(step float64) (blocker int) {
	w, d := p.w, &p.direction
	if step*0 != 0 || !simd.Finite(d.amounts) {
		step = 0
		clear(d.amounts)
	}
	blocker, bound := -1, 0.0
	for k, slot := range d.rows {
		switch next := w.beta[slot] + step*d.amounts[k]; {
		case next > w.upper[slot]:
			blocker, bound = k, w.upper[slot]
		case next < w.lower[slot]:
			blocker, bound = k, w.lower[slot]
		default:
			continue
		}
		step = (bound - w.beta[slot]) / d.amounts[k]
	}
	for k, slot := range d.rows {
		d.amounts[k] *= step
		w.beta[slot] = w.snap(int(slot), d.amounts[k])
	}
	if blocker >= 0 {
		w.beta[d.rows[blocker]] = bound
	}
	p.engine.tileProduct(p.curve, d)
	simd.AddScaled(w.gradient, p.curve, 1)
	p.steps += pivotSteps(len(p.slots))
	return blocker
}

// snap returns a slot's value after a move, or its bound if that is within rounding.
func (w *workingSet) snap(k int, move float64) float64 {
	next, slip := w.beta[k]+move, residue*(math.Abs(move)+math.Abs(w.beta[k]))
	switch {
	case next+slip >= w.upper[k]:
		return w.upper[k]
	case next-slip <= w.lower[k]:
		return w.lower[k]
	}
	return next
}
