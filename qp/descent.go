package qp

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
)

// A descent starts a linear machine on wide rows. A gradient is one row's product with w = Σ βx, so
// dual coordinate descent (Hsieh, Chang, Lin, Keerthi and Sundararajan, 2008)
// visits all variables in time linear in the non-zeros. It cannot keep a sum,
// so each sum gets an augmented Lagrangian.
//
// Since the total of β is fixed, the rows may be centred, which helps descent
// a lot. That is done on paper, to keep them sparse: with the mean row m and
// aᵢ = m·xᵢ − m·m/2, the centred kernel is xᵢ·xⱼ − aᵢ − aⱼ.
type descent struct {
	*solver
	x                *data.Matrix
	w                []float64
	coordinates      []coordinate
	order, stretches []int32 // the active coordinates, ascending, and the order of visiting them
	random           rand.PCG

	// excess is each sum's distance from its target, and along is Σ βa.
	excess, multiplier [2]float64
	along, penalty     float64
	// value is the objective, up to the penalty's part.
	value float64
	// low and high bound the last pass's projected gradients.
	low, high float64
}

// A coordinate fills one cache line with what a step needs to know of its variable.
type coordinate struct {
	beta, lower, upper, target float64
	a, curvature               float64
	row, group                 int32
	_                          [8]byte
}

// Measured on text, and on a million generated sparse rows.
const (
	// overRelaxation lengthens each step, and penaltyShare is the penalty over the mean curvature.
	overRelaxation, penaltyShare = 1.2, 0.1
	// After patience passes' worth of visits, the main solver takes over if fewer than handover variables still move.
	patience, handover = 30, 1000
)

// descend moves the solver's β towards the optimum.
func (s *solver) descend(ctx context.Context, x *data.Matrix) error {
	d := newDescent(s, x)
	if err := d.run(ctx); err != nil || d.value*0 != 0 {
		return err
	}
	for v, c := range d.coordinates {
		s.beta[v] = c.beta
	}
	return nil
}

func newDescent(s *solver, x *data.Matrix) *descent {
	d := &descent{
		solver: s, x: x, w: make([]float64, x.Width()), coordinates: make([]coordinate, len(s.beta)),
	}
	mean := make([]float64, x.Width())
	if len(s.Sums) > 0 {
		stride := 1 + len(s.Rows)/4096 // any point near the mean serves
		for r := 0; r < len(s.Rows); r += stride {
			x.Row(int(s.Rows[r])).AddTo(mean, 1/float64((len(s.Rows)+stride-1)/stride))
		}
	}
	half := data.Vector{Values: mean}.DotDense(mean) / 2
	par.Ranges(len(s.beta), 1024, func(from, to int) {
		for v := from; v < to; v++ {
			c := &d.coordinates[v]
			*c = coordinate{beta: s.beta[v], lower: s.Lower[v], upper: s.Upper[v], target: s.Target[v], row: s.Rows[s.row(int32(v))]}
			row := x.Row(int(c.row))
			c.a = row.DotDense(mean) - half
			c.curvature = max(0, data.Vector{Values: row.Values}.DotDense(row.Values)-2*c.a)
			c.group = int32(s.group(v))
		}
	})
	for _, c := range d.coordinates {
		if len(s.Sums) > 0 {
			d.penalty += penaltyShare * c.curvature / float64(len(s.beta))
		}
		if c.beta != 0 {
			x.Row(int(c.row)).AddTo(d.w, c.beta)
			d.along, d.value = d.along+c.beta*c.a, d.value-c.beta*c.target
		}
	}
	d.value += data.Vector{Values: d.w}.DotDense(d.w) / 2
	d.activate()
	return d
}

func (d *descent) activate() {
	d.order = d.order[:0]
	for v := range d.coordinates {
		d.order = append(d.order, int32(v))
	}
	d.low, d.high = math.Inf(-1), math.Inf(1)
}

func (d *descent) run(ctx context.Context) error {
	n, visits, recheck := len(d.coordinates), 0, 1e-2
	for visits < 2000*n && d.value*0 == 0 {
		whole := len(d.order) == n
		visits += len(d.order) + 64
		s := d.pass(ctx)
		if err := ctx.Err(); err != nil {
			return err
		}
		share := s.gap / math.Abs(d.value)
		solved := share <= d.Gap/2 || s.high-s.low <= d.Tolerance([2]float64{d.multiplier[0] + d.along, d.multiplier[1] + d.along})/2
		switch {
		case solved && whole, visits > patience*n && s.moved < handover:
			return nil
		case !whole && (solved || share < recheck):
			recheck = share / 10
			d.activate()
		}
	}
	return nil
}

// A sweep is what one pass met on its way.
type sweep struct {
	gap       float64
	low, high float64 // of the projected gradients
	moved     int
}

// pass steps along each active coordinate in a new random order, and drops
// those pressed against a bound. Where the rows do not fit in the processor's
// caches it shuffles stretches of them, since a jump costs more than ten steps.
func (d *descent) pass(ctx context.Context) (s sweep) {
	stretch := 1
	if len(d.order) > 1<<14 && len(d.coordinates) > 1<<16 {
		stretch = 32
	}
	d.shuffle((len(d.order) + stretch - 1) / stretch)
	for k, at := range d.stretches {
		if k%1024 == 0 && ctx.Err() != nil {
			break
		}
		for i := int(at) * stretch; i < min(len(d.order), int(at+1)*stretch); i++ {
			if !d.visit(&d.coordinates[d.order[i]], &s) {
				d.order[i] = -1
			}
		}
	}
	d.order, d.low, d.high = slices.DeleteFunc(d.order, func(v int32) bool { return v < 0 }), s.low, s.high
	for group := range d.Sums {
		d.multiplier[group] -= d.penalty * d.excess[group]
		d.value += d.penalty * d.excess[group] * d.excess[group]
	}
	return s
}

// visit reports whether the coordinate stays active.
func (d *descent) visit(c *coordinate, s *sweep) bool {
	row, group := d.x.Row(int(c.row)), c.group&1
	g := row.DotDense(d.w) - c.a*(d.excess[0]+d.excess[1]) - d.along - c.target + d.penalty*d.excess[group] - d.multiplier[group]
	switch {
	case g > 0 && c.beta <= c.lower:
		return g <= d.high
	case g < 0 && c.beta >= c.upper:
		return g >= d.low
	case g > 0:
		s.gap, s.high = s.gap+g*(c.beta-c.lower), max(s.high, g)
	case g < 0:
		s.gap, s.low = s.gap+g*(c.beta-c.upper), min(s.low, g)
	default:
		return true
	}
	d.step(c, row, g)
	s.moved++
	return true
}

// step moves a coordinate with gradient g towards its minimum.
func (d *descent) step(c *coordinate, row data.Vector, g float64) {
	curvature := c.curvature + d.penalty
	next := c.beta - overRelaxation*g/curvature
	if next < c.lower {
		next = c.lower
	} else if next > c.upper {
		next = c.upper
	}
	delta := next - c.beta
	row.AddTo(d.w, delta)
	c.beta, d.along, d.value = next, d.along+delta*c.a, d.value+delta*(g+delta*curvature/2)
	if len(d.Sums) > 0 {
		d.excess[c.group&1] += delta
	}
}

// shuffle sets stretches to a permutation. rand.Shuffle makes two indirect calls per element, which cost as much as a step.
func (d *descent) shuffle(n int) {
	d.stretches = slices.Grow(d.stretches[:0], n)[:n]
	for i := range d.stretches {
		j := d.random.Uint64() >> 32 * uint64(i+1) >> 32
		d.stretches[i] = d.stretches[j]
		d.stretches[j] = int32(i)
	}
}
