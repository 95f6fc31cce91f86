package qp

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"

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
	x           *data.Matrix
	w           []float64
	coordinates []coordinate
	order       []int32 // of the active coordinates
	random      rand.PCG

	// excess is each sum's distance from its target, and along is Σ βa.
	excess, multiplier [2]float64
	along, penalty     float64
	// value is the objective, up to the penalty's part.
	value float64
	// low and high bound the last pass's projected gradients.
	low, high float64
	warmed    float64
}

// A coordinate fills one cache line with what a step needs to know of its variable.
type coordinate struct {
	beta, lower, upper, target float64
	a, curvature               float64
	row, group                 int32
	_ [8]byte
}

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
			if len(s.Sums) == 2 && v >= s.Split {
				c.group = 1
			}
		}
	})
	for _, c := range d.coordinates {
		if len(s.Sums) > 0 {
			d.penalty += kRho * c.curvature / float64(len(s.beta))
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
		gap, violation, moved := d.pass(ctx)
		if err := ctx.Err(); err != nil {
			return err
		}
		share := gap / math.Abs(d.value)
		if kTrace > 0 {
			fmt.Fprintf(os.Stderr, "visits=%.1f active=%d moved=%d share=%.2g viol=%.2g excess=%.2g mu=%.4g value=%.8g\n", float64(visits)/float64(n), len(d.order), moved, share, violation, d.excess, d.multiplier, d.value)
		}
		solved := share <= d.Gap/2 || violation <= d.Tolerance([2]float64{d.multiplier[0] + d.along, d.multiplier[1] + d.along})/2
		switch {
		case solved && whole, visits > int(kVisits)*n && moved < int(kHand):
			return nil
		case !whole && (solved || share < recheck):
			recheck = share / 10
			d.activate()
		}
	}
	return nil
}

// pass steps along each active coordinate in a new random order. It drops those
// pressed against a bound, and returns the duality gap and the violation as the steps met them.
func (d *descent) pass(ctx context.Context) (gap, violation float64, moved int) {
	d.shuffle()
	const ahead = 32
	low, high, kept := 0.0, 0.0, 0
	for k, v := range d.order {
		if k%ahead == 0 {
			if k%4096 == 0 && ctx.Err() != nil {
				break
			}
			d.warm(d.order[k:min(len(d.order), k+ahead)])
		}
		c := &d.coordinates[v]
		row := d.x.Row(int(c.row))
		plain := row.DotDense(d.w) - c.a*(d.excess[0]+d.excess[1]) - d.along - c.target
		g := plain + d.penalty*d.excess[c.group&1] - d.multiplier[c.group&1]
		atLower, atUpper := c.beta <= c.lower, c.beta >= c.upper
		if (atLower && g > d.high) || (atUpper && g < d.low) {
			continue
		}
		d.order[kept] = v
		kept++
		if (atLower && g >= 0) || (atUpper && g <= 0) || g == 0 {
			continue
		}
		far := c.lower
		if g > high {
			high = g
		} else if g < 0 {
			if far = c.upper; g < low {
				low = g
			}
		}
		gap += g * (c.beta - far)
		d.step(c, row, g)
		moved++
	}
	d.order, d.low, d.high = d.order[:kept], low, high
	for group := range d.Sums {
		d.multiplier[group] -= d.penalty * d.excess[group]
		d.value += d.penalty * d.excess[group] * d.excess[group]
	}
	return gap, high - low, moved
}

// step moves a coordinate with gradient g towards its minimum.
func (d *descent) step(c *coordinate, row data.Vector, g float64) {
	curvature := c.curvature + d.penalty
	next := c.beta - kOmega*g/curvature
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

// warm touches the rows that are next, so that their cache misses overlap.
func (d *descent) warm(next []int32) {
	if len(d.coordinates) < 1<<15 {
		return
	}
	sum := 0.0
	for _, v := range next {
		row := d.x.Row(int(d.coordinates[v].row))
		for k := 0; k < len(row.Values) && k < 64; k += 8 {
			sum += row.Values[k] + float64(row.Column(k))
		}
	}
	d.warmed = sum
}

// shuffle is rand.Shuffle without the two indirect calls per element, which cost as much as a step.
func (d *descent) shuffle() {
	for i := range d.order {
		j := d.random.Uint64() >> 32 * uint64(i+1) >> 32
		d.order[i], d.order[j] = d.order[j], d.order[i]
	}
}
