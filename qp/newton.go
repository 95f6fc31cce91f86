package qp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// A newton starts a linear machine on narrow rows, where coordinate steps crawl.
// It is the semismooth Newton augmented Lagrangian method (Yan and Li, 2020).
//
// Adding ‖β − anchor‖²/2σ to the program makes its primal smooth in u = (w, μ),
// the weights and the sums' multipliers: with zᵢ = tᵢ + μ − w·xᵢ, the best β is
// clip(anchor + σz), the gradient is (w − Xᵀβ, Σβ − sum), and the Hessian is I
// on w plus σ times the outer products of the free variables' (xᵢ, −1). Moving
// the anchor to β and raising σ converges to the true optimum in some tens of
// steps, whatever the columns' scales.
type newton struct {
	*solver
	x             *data.Matrix
	width, size   int // of w and of u
	sigma         float64
	u, sums       []float64 // sums is (Xᵀβ, −Σβ), a value for each of u
	anchor, z, dz []float64 // by variable
	isFree        []bool
	// outer sums the outer products of the free variables, and hessian is room.
	outer, hessian *linalg.Symmetric
	// entered and left list the variables that outer has yet to gain and to lose.
	entered, left []int32
}

// Measured on adult, shuttle and elevators.
const (
	// σ starts at firstStiffness of its natural size. It grows when Newton's decrement is below settled times the proximal term.
	firstStiffness, growth, settled = 0.2, 4, 0.03
	newtonSteps                     = 200
)

func (s *solver) newton(ctx context.Context, x *data.Matrix) error {
	n, size := len(s.beta), x.Width()+len(s.Sums)
	m := &newton{
		solver: s, x: x, width: x.Width(), size: size,
		u: make([]float64, size), sums: make([]float64, size), outer: linalg.NewSymmetric(size), hessian: linalg.NewSymmetric(size),
		anchor: slices.Clone(s.beta), z: slices.Clone(s.Target), dz: make([]float64, n), isFree: make([]bool, n),
	}
	start := slices.Clone(s.beta)
	clear(s.beta)
	m.sigma = m.firstSigma()
	solved, err := m.run(ctx)
	if !solved {
		copy(s.beta, start)
	}
	return err
}

// firstSigma scales the σ at which a variable crosses its range as z moves by its usual size.
func (m *newton) firstSigma() float64 {
	n := float64(len(m.beta))
	span, length, mass := 0.0, 0.0, 0.0
	for v, b := range m.anchor {
		span, mass = span+(m.Upper[v]-m.Lower[v])/n, mass+math.Abs(b)
	}
	if target := math.Sqrt(simd.Dot(m.Target, m.Target) / n); target > 0 {
		return firstStiffness * span / target
	}
	for r := 0; r < len(m.Rows); r += 1 + len(m.Rows)/64 {
		values := m.x.Row(int(m.Rows[r])).Values
		length = max(length, simd.Dot(values, values))
	}
	return firstStiffness * min(span, mass/n) / (length * mass / math.Sqrt(n))
}

func (m *newton) run(ctx context.Context) (solved bool, err error) {
	for range newtonSteps {
		if err := ctx.Err(); err != nil {
			return false, err
		}
		moved, gap, violation := m.refresh()
		if err := m.updateOuter(ctx); err != nil {
			return false, err
		}
		direction, decrement := m.direction(ctx)
		if direction == nil {
			return false, ctx.Err()
		}
		w := m.u[:m.width]
		size := math.Abs(simd.Dot(w, w)/2 - simd.Dot(m.beta, m.Target))
		var multipliers [2]float64
		copy(multipliers[:], m.u[m.width:])
		near := gap <= 0.8*m.Gap*size || violation <= m.Tolerance(multipliers)/4
		switch {
		case near && decrement <= 1e-14*size:
			return true, nil
		case !near && decrement <= settled*moved:
			copy(m.anchor, m.beta)
			m.sigma *= growth
		default:
			m.advance(direction, decrement)
		}
	}
	return false, nil
}

func (m *newton) best(v int, z float64) float64 {
	b := m.anchor[v] + m.sigma*z
	if b < m.Lower[v] {
		return m.Lower[v]
	}
	if b > m.Upper[v] {
		return m.Upper[v]
	}
	return b
}

// variable returns a variable's row, and the place in u of its sum's multiplier, which is past the end if it has none.
func (m *newton) variable(v int) (row, multiplier int) {
	return int(m.Rows[m.row(int32(v))]), m.width + m.group(v)
}

// refresh sets β from z, and updates the sums and outer products for what
// changed. It returns the proximal term, the duality gap and the violation.
func (m *newton) refresh() (moved, gap, violation float64) {
	for v, z := range m.z {
		b := m.best(v, z)
		isFree := b > m.Lower[v] && b < m.Upper[v]
		if b != m.beta[v] || isFree != m.isFree[v] {
			m.change(v, b, isFree)
		}
		if isFree {
			violation = max(violation, math.Abs(z))
			if z > 0 {
				gap += z * (m.Upper[v] - b)
			} else if z < 0 {
				gap += z * (m.Lower[v] - b)
			}
		}
		moved += (b - m.anchor[v]) * (b - m.anchor[v])
	}
	return moved / m.sigma, gap, violation
}

func (m *newton) change(v int, b float64, isFree bool) {
	i, multiplier := m.variable(v)
	m.x.AddRow(i, m.sums, b-m.beta[v])
	if multiplier < m.size {
		m.sums[multiplier] -= b - m.beta[v]
	}
	if m.beta[v] = b; isFree == m.isFree[v] {
		return
	}
	if m.isFree[v] = isFree; isFree {
		m.entered = append(m.entered, int32(v))
	} else {
		m.left = append(m.left, int32(v))
	}
}

func (m *newton) updateOuter(ctx context.Context) error {
	m.hessian.Zero()
	err := cmp.Or(m.addOuter(ctx, m.outer, m.entered), m.addOuter(ctx, m.hessian, m.left))
	m.outer.Add(m.hessian, -1)
	m.entered, m.left = m.entered[:0], m.left[:0]
	return err
}

// addOuter adds the outer products of some variables' (xᵢ, −1) to sum.
func (m *newton) addOuter(ctx context.Context, sum *linalg.Symmetric, variables []int32) error {
	if !m.x.IsSparse() {
		return sum.AddSquares(ctx, len(variables), func(k int, x []float64) {
			row, multiplier := m.variable(int(variables[k]))
			if copy(x, m.x.Row(row).Values); multiplier < m.size {
				x[multiplier] = -1
			}
		})
	}
	var x data.Vector
	for _, v := range variables {
		row, multiplier := m.variable(int(v))
		if x = m.x.Row(row).CopyInto(x); multiplier < m.size {
			x.Index, x.Values = append(x.Index, int32(multiplier)), append(x.Values, -1)
		}
		sum.AddSparseOuter(x.Index, x.Values, 1)
	}
	return nil
}

// direction returns Newton's step and the decrease that it promises, or nil if rounding has spoiled the Hessian.
func (m *newton) direction(ctx context.Context) (step []float64, decrement float64) {
	hessian, descent := m.hessian, make([]float64, m.size)
	hessian.Zero()
	hessian.Add(m.outer, m.sigma)
	for i, diagonal := range hessian.Diagonal() {
		if i < m.width {
			diagonal, descent[i] = diagonal+1, m.sums[i]-m.u[i]
		} else {
			// A sum with no free variable has no curvature, so the line search must find the length.
			diagonal, descent[i] = max(diagonal, m.sigma), m.sums[i]+m.Sums[i-m.width]
		}
		hessian.Set(i, i, diagonal*(1+1e-12))
	}
	factor, err := hessian.Cholesky(ctx)
	if err != nil {
		return nil, 0
	}
	step = factor.Solve(descent)
	if !simd.Finite(step) {
		return nil, 0
	}
	return step, simd.Dot(step, descent)
}

// advance moves u along direction to about where the slope, which starts at −decrement, is zero.
func (m *newton) advance(direction []float64, decrement float64) {
	dw := direction[:m.width]
	par.Ranges(len(m.dz), 2048, func(from, to int) {
		for v := from; v < to; v++ {
			row, multiplier := m.variable(v)
			if m.dz[v] = -m.x.RowDot(row, dw); multiplier < m.size {
				m.dz[v] += direction[multiplier]
			}
		}
	})
	slope := func(length float64) float64 {
		return length*simd.Dot(dw, dw) - decrement + par.Sum(len(m.dz), 4096, func(from, to int) (sum float64) {
			for v := from; v < to; v++ {
				sum += (m.best(v, m.z[v]+length*m.dz[v]) - m.beta[v]) * m.dz[v]
			}
			return sum
		})
	}
	length := findZero(slope, -decrement)
	simd.AddScaled(m.u, direction, length)
	simd.AddScaled(m.z, m.dz, length)
}

// findZero returns a point above 0 where a rising function, which starts at
// first, is within a tenth of that from 0. It uses the Illinois form of false position.
func findZero(f func(float64) float64, first float64) float64 {
	low, high, atLow, atHigh := 0.0, math.Inf(1), first, 0.0
	x := 1.0
	for range 60 {
		y := f(x)
		switch {
		case math.Abs(y) <= -first/10:
			return x
		case y < 0:
			low, atLow, atHigh = x, y, atHigh/2
		default:
			high, atHigh, atLow = x, y, atLow/2
		}
		if math.IsInf(high, 1) {
			x *= 4
		} else {
			x = low + (high-low)*atLow/(atLow-atHigh)
		}
	}
	return low
}
