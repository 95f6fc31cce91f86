package qp

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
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
	// A coordinate at a bound stays active while its gradient is between low and high.
	low, high float64
	gradients []float64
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
	overRelaxation, penaltyShare = 1.2, 0.03
	// After patience passes' worth of visits, the main solver takes over if fewer than handover variables still move.
	patience, handover = 30, 1000
	// low and high are this share of the last pass's extremes. All coordinates are first surveyed at a relative gap of firstSurvey.
	reach, firstSurvey = 0.1, 0.01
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
			x.AddRow(int(s.Rows[r]), mean, 1/float64((len(s.Rows)+stride-1)/stride))
		}
	}
	half := simd.Dot(mean, mean) / 2
	par.Ranges(len(s.beta), 1024, func(from, to int) {
		for v := from; v < to; v++ {
			c := &d.coordinates[v]
			*c = coordinate{beta: s.beta[v], lower: s.Lower[v], upper: s.Upper[v], target: s.Target[v], row: s.Rows[s.row(int32(v))]}
			row := x.Row(int(c.row))
			c.a = row.DotDense(mean) - half
			c.curvature = max(0, simd.Dot(row.Values, row.Values)-2*c.a)
			c.group = int32(s.group(v))
		}
	})
	for _, c := range d.coordinates {
		if len(s.Sums) > 0 {
			d.penalty += penaltyShare * c.curvature / float64(len(s.beta))
		}
		if c.beta != 0 {
			x.AddRow(int(c.row), d.w, c.beta)
			d.along, d.value = d.along+c.beta*c.a, d.value-c.beta*c.target
		}
	}
	d.value += simd.Dot(d.w, d.w) / 2
	d.order, d.low, d.high = data.Positions[int32](0, len(s.beta)), math.Inf(-1), math.Inf(1)
	return d
}

func (d *descent) run(ctx context.Context) error {
	// A survey is due when the active coordinates' gap falls to recheck, or their violation to calm.
	n, visits, recheck, calm := len(d.coordinates), 0, firstSurvey, 0.0
	for visits < 2000*n && d.value*0 == 0 {
		visits += len(d.order) + 64
		s := d.pass(ctx)
		if err := ctx.Err(); err != nil || (visits > patience*n && s.moved < handover) {
			return err
		}
		tolerance := d.Tolerance([2]float64{d.multiplier[0] + d.along, d.multiplier[1] + d.along}) / 2
		share := s.gap / math.Abs(d.value)
		calm = max(calm, (s.high-s.low)/20)
		if share > recheck && s.high-s.low > max(calm, tolerance) {
			continue
		}
		all := d.survey()
		excess := all.gap / math.Abs(d.value) / (0.8 * d.Gap) // the margin is for meeting the sums exactly
		if excess <= 1 || all.high-all.low <= tolerance {
			return nil
		}
		visits, recheck, calm = visits+n/2, min(recheck, share/min(max(excess, 1.5), 10)), 0
	}
	return nil
}

// survey measures all coordinates where they stand, on all cores, and makes active those that may move.
func (d *descent) survey() (s sweep) {
	d.gradients = simd.Grow(d.gradients, len(d.coordinates))
	par.Ranges(len(d.coordinates), 1024, func(from, to int) {
		for v := from; v < to; v++ {
			d.gradients[v] = d.gradient(&d.coordinates[v])
		}
	})
	d.order = d.order[:0]
	for v, g := range d.gradients {
		if _, active := d.weigh(&d.coordinates[v], g, &s); active {
			d.order = append(d.order, int32(v))
		}
	}
	return s
}

// A sweep is what one pass met on its way.
type sweep struct {
	gap       float64
	low, high float64 // of the projected gradients
	moved     int
}

// pass steps along each active coordinate in a new random order, and drops those pressed against a bound.
// Where the rows do not fit in the processor's caches it shuffles stretches of them, since a jump costs several steps.
func (d *descent) pass(ctx context.Context) (s sweep) {
	const cachedRows, longest = 2500, 32
	stretch := min(longest, 1+len(d.order)/cachedRows)
	d.shuffle((len(d.order) + stretch - 1) / stretch)
	for k, at := range d.stretches {
		if k%1024 == 0 && ctx.Err() != nil {
			break
		}
		for i := int(at) * stretch; i < min(len(d.order), int(at+1)*stretch); i++ {
			c := &d.coordinates[d.order[i]]
			g := d.gradient(c)
			if moves, active := d.weigh(c, g, &s); moves {
				d.step(c, g)
			} else if !active {
				d.order[i] = -1
			}
		}
	}
	d.order, d.low, d.high = slices.DeleteFunc(d.order, func(v int32) bool { return v < 0 }), reach*s.low, reach*s.high
	for group := range d.Sums {
		d.multiplier[group] -= d.penalty * d.excess[group]
		d.value += d.penalty * d.excess[group] * d.excess[group]
	}
	return s
}

func (d *descent) gradient(c *coordinate) float64 {
	group := c.group & 1
	return d.x.RowDot(int(c.row), d.w) - c.a*(d.excess[0]+d.excess[1]) - d.along - c.target + d.penalty*d.excess[group] - d.multiplier[group]
}

// weigh adds a coordinate with gradient g to a sweep, and reports whether it can move and whether it should stay active.
func (d *descent) weigh(c *coordinate, g float64, s *sweep) (moves, active bool) {
	switch {
	case g >= 0 && c.beta <= c.lower:
		return false, g <= d.high
	case g <= 0 && c.beta >= c.upper:
		return false, g >= d.low
	case g > 0:
		s.gap, s.high = s.gap+g*(c.beta-c.lower), max(s.high, g)
	case g < 0:
		s.gap, s.low = s.gap+g*(c.beta-c.upper), min(s.low, g)
	}
	s.moved++
	return g != 0, true
}

// step moves a coordinate with gradient g towards its minimum.
func (d *descent) step(c *coordinate, g float64) {
	curvature := c.curvature + d.penalty
	next := c.beta - overRelaxation*g/curvature
	if next < c.lower {
		next = c.lower
	} else if next > c.upper {
		next = c.upper
	}
	delta := next - c.beta
	d.x.AddRow(int(c.row), d.w, delta)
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
