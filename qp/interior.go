package qp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/simd"
)

// An interior is the primal-dual interior-point method with Mehrotra's (1992)
// predictor and corrector. It keeps β strictly inside its bounds, gives each
// bound a price, and drives every distance times its price to 0 together. That
// takes some tens of steps however badly K is conditioned, each of which solves
// a system in K plus a diagonal.
type interior struct {
	*solver
	system system
	point
	// bounds lists the finite bounds.
	bounds []bound
	// residual is K·β − t − multiplier, and short what each sum lacks.
	residual []float64
	short    [2]float64
	// stiffness is the diagonal that the bounds add, by variable.
	stiffness []float64
	// columns holds the system's solution for each sum's vector of ones.
	columns [2][]float64
}

// A bound is on variable v. Its distance, sign·(β − the bound), is tracked apart from β, which would round it to 0.
type bound struct {
	v    int
	sign float64
}

// A point is the unknowns, or a step in them. distance and price are by bound.
type point struct {
	value, distance, price []float64
	multiplier             [2]float64
}

const (
	// interiorSteps is about three times what hard problems take.
	interiorSteps = 200
	// closedGap is a share of the objective. It is below rounding, so that a variable with a low price also reaches its bound.
	closedGap = 1e-19
	// warmMargin is how far a point near the optimum is moved off its bounds, as a share of its mean size. It then takes about 8 steps.
	warmMargin = 0.003
	// A step stops short of the nearest bound by a share between these, which is the less the more the predictor gained.
	leastShortfall, mostShortfall = 1e-5, 0.005
)

// solveInterior sets β to the optimum, and reports whether it got there. A point that is near it may be given.
func (s *solver) solveInterior(ctx context.Context, near []float64) (bool, error) {
	system, err := s.newSystem(ctx)
	if err != nil {
		return false, err
	}
	m := &interior{solver: s, system: system, residual: make([]float64, len(s.beta)), stiffness: make([]float64, len(s.beta))}
	if err := m.begin(ctx, near); err != nil {
		return false, err
	}
	first, share := m.complementarity(), 1.0 // share is what is left of the first residual
	for step := range interiorSteps {
		objective, err := m.measure(ctx)
		if err != nil {
			return false, err
		}
		gap := m.complementarity()
		if (gap <= closedGap*math.Abs(objective) && share < 1e-15) || gap < 1e-40*first || step == interiorSteps-1 {
			break
		}
		if s.Progress != nil {
			s.Progress(min(1, math.Log(first/gap)/math.Log(first/(closedGap*math.Abs(objective)))))
		}
		if factored, err := m.factor(ctx); !factored {
			return false, err
		}
		length := m.advance(gap / float64(len(m.bounds)))
		if !simd.Finite(m.value) {
			return false, nil
		}
		share, s.steps = share*(1-length), s.steps+1
	}
	m.settle()
	return true, nil
}

// begin starts in the middle of the bounds or, given a point near the optimum, just within them, with prices of the size of the gradient there.
func (m *interior) begin(ctx context.Context, near []float64) error {
	n, mass := len(m.beta), 0.0
	for _, sum := range m.Sums {
		mass += math.Abs(sum) / float64(n)
	}
	margin := warmMargin * floats.Norm(near, 1) / float64(n)
	m.value = make([]float64, n)
	for v := range n {
		lower, upper := m.Lower[v], m.Upper[v]
		switch within := min(margin, (upper-lower)/4); {
		case margin > 0:
			m.value[v] = min(max(near[v], lower+within), upper-within)
		case math.IsInf(upper, 1):
			m.value[v] = lower + mass
		case math.IsInf(lower, -1):
			m.value[v] = upper - mass
		default:
			m.value[v] = (lower + upper) / 2
		}
		if !math.IsInf(lower, 0) {
			m.bounds, m.distance = append(m.bounds, bound{v, 1}), append(m.distance, m.value[v]-lower)
		}
		if !math.IsInf(upper, 0) {
			m.bounds, m.distance = append(m.bounds, bound{v, -1}), append(m.distance, upper-m.value[v])
		}
	}
	_, err := m.measure(ctx)
	nearest := slices.Min(m.distance)
	size := math.Sqrt(simd.Dot(m.residual, m.residual)/float64(n)) + m.system.size()*nearest
	for _, distance := range m.distance {
		m.price = append(m.price, size*nearest/distance)
	}
	return err
}

func (m *interior) complementarity() float64 { return simd.Dot(m.distance, m.price) }

// measure sets the residuals, and returns the objective.
func (m *interior) measure(ctx context.Context) (objective float64, err error) {
	n := len(m.Rows)
	coefficients, product := slices.Clone(m.value[:n]), make([]float64, n)
	simd.AddScaled(coefficients, m.value[n:], 1)
	if err := m.matrix.Double().AddProduct(ctx, product, m.Rows, m.Rows, coefficients); err != nil {
		return 0, err
	}
	copy(m.short[:], m.Sums)
	for v, b := range m.value {
		group := m.group(v)
		m.residual[v], m.short[group] = product[v%n]-m.Target[v]-m.multiplier[group], m.short[group]-b
	}
	return simd.Dot(coefficients, product)/2 - simd.Dot(m.value, m.Target), nil
}

func (m *interior) factor(ctx context.Context) (bool, error) {
	clear(m.stiffness)
	for k, b := range m.bounds {
		m.stiffness[b.v] += m.price[k] / m.distance[k]
	}
	if factored, err := m.system.factor(ctx, m.stiffness); !factored {
		return false, err
	}
	for group := range m.Sums {
		ones := make([]float64, len(m.value))
		for v, to := m.span(group); v < to; v++ {
			ones[v] = 1
		}
		m.columns[group] = m.system.solve(ones)
	}
	return true, nil
}

// advance takes one step, and returns its length. mean is that of distance times price.
func (m *interior) advance(mean float64) float64 {
	aim := make([]float64, len(m.bounds))
	predictor := m.direction(aim)
	length, reached := m.longest(predictor), 0.0
	for k := range aim {
		reached += (m.distance[k] + length*predictor.distance[k]) * (m.price[k] + length*predictor.price[k]) / float64(len(aim))
	}
	gain := reached / mean
	centre := mean * gain * gain * gain
	for k := range aim {
		aim[k] = centre - length*predictor.distance[k]*predictor.price[k]
	}
	step := m.direction(aim)
	length = (1 - min(mostShortfall, max(leastShortfall, gain))) * m.longest(step)
	simd.AddScaled(m.value, step.value, length)
	simd.AddScaled(m.distance, step.distance, length)
	simd.AddScaled(m.price, step.price, length)
	simd.AddScaled(m.multiplier[:], step.multiplier[:], length)
	return length
}

// direction is Newton's step towards no residuals, and each distance times price at its aim.
func (m *interior) direction(aim []float64) point {
	right := make([]float64, len(m.value))
	simd.AddScaled(right, m.residual, -1)
	for k, b := range m.bounds {
		right[b.v] += b.sign * aim[k] / m.distance[k]
	}
	step := point{value: m.system.solve(right), distance: make([]float64, len(aim)), price: make([]float64, len(aim))}
	step.multiplier = m.meetSums(step.value)
	for group := range m.Sums {
		simd.AddScaled(step.value, m.columns[group], step.multiplier[group])
	}
	for k, b := range m.bounds {
		step.distance[k] = b.sign * step.value[b.v]
		step.price[k] = (aim[k]-m.price[k]*step.distance[k])/m.distance[k] - m.price[k]
	}
	return step
}

// meetSums returns how much of each of the columns must be added to a step for it to meet the sums.
func (m *interior) meetSums(step []float64) [2]float64 {
	a, b := [2][2]float64{{1, 0}, {0, 1}}, [2]float64{}
	for group := range m.Sums {
		b[group], a[group][group] = m.short[group], 0
		for v, to := m.span(group); v < to; v++ {
			b[group] -= step[v]
			for other := range m.Sums {
				a[group][other] += m.columns[other][v]
			}
		}
	}
	return solveTwo(a, b)
}

// longest returns how much of a step, up to all, keeps the distances and prices positive.
func (m *interior) longest(step point) float64 {
	length := 1.0
	for k := range m.bounds {
		if m.distance[k]+length*step.distance[k] < 0 {
			length = -m.distance[k] / step.distance[k]
		}
		if m.price[k]+length*step.price[k] < 0 {
			length = -m.price[k] / step.price[k]
		}
	}
	return length
}

// settle hands β to the solver, with the variables put on their bound that are
// within rounding of it, or so near that the move is little beside the bound's price.
func (m *interior) settle() {
	copy(m.beta, m.value)
	near := 1e-11 * max(slices.Max(m.value), -slices.Min(m.value))
	for k, b := range m.bounds {
		if m.distance[k] < near || m.distance[k]*m.system.size() < 0.1*m.price[k] {
			if m.beta[b.v] = m.Lower[b.v]; b.sign < 0 {
				m.beta[b.v] = m.Upper[b.v]
			}
		}
	}
	m.makeFeasible(m.beta)
}
