package qp

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/gram"
)

// A solver holds the state of the outer loop, all in float64.
type solver struct {
	Problem
	matrix *gram.Matrix
	engine engine

	beta        []float64 // by variable
	freedom     []freedom // by variable
	coefficient []float64 // by row: the sum of its variables
	product     []float64 // by row: K·β, which is current for active rows
	// peak is the largest magnitude that a coefficient has had, and squares the
	// sum of their squares now. They set the rounding error in product.
	peak, squares float64
	// violation is the largest that the last scan found, and allowed the tolerance then.
	violation, allowed float64
	// spread is the range of product when it last looked solved.
	spread float64

	*workspace
	rows    activeRows
	dropped []batch
	steps   int
	// whole is the size up to which the engine would have a problem be one working set.
	whole int
	// pivoter has taken over from SMO, unless it is nil. lost counts the steps that SMO has taken beyond the cost of pivots.
	pivoter *pivoter
	lost    float64
}

// A freedom says which ways a variable can move.
type freedom uint8

const (
	canRise freedom = 1 << iota
	canFall
	shrunk // the variable is not active
	free   = canRise | canFall
)

func freedomOf(b, lower, upper float64) (f freedom) {
	if b < upper {
		f |= canRise
	}
	if b > lower {
		f |= canFall
	}
	return f
}

// exactRows is the size of a kernel matrix up to which its problems are solved in float64 from the start, at no cost that shows.
const exactRows = 64

func newSolver(k *gram.Matrix, p Problem) *solver {
	n, rows := len(p.Target), len(p.Rows)
	if p.Spare == nil {
		p.Spare = new(Solution)
	}
	p.Spare.values = append(p.Spare.values[:0], make([]float64, n+2*rows)...)
	values := p.Spare.values
	w, _ := workspaces.Get().(*workspace)
	s := &w.solver
	*s = solver{
		Problem: p, matrix: k, workspace: w, spread: math.Inf(1), freedom: append(s.freedom[:0], make([]freedom, n)...),
		beta: values[:n:n], coefficient: values[n : n+rows : n+rows], product: values[n+rows:],
	}
	s.reset(s.freedom)
	if single := k.Single(); single != nil && k.Len() > exactRows && p.Method != Interior {
		s.engine = newEngine(single, n)
	} else {
		s.engine = newEngine(k.Double(), n)
	}
	return s
}

func (s *solver) release() {
	s.engine.release()
	w := s.workspace
	*s = solver{freedom: s.freedom}
	workspaces.Put(w)
}

// set moves a variable, but leaves the product to the caller.
func (s *solver) set(v int32, b float64) {
	s.beta[v], s.freedom[v] = b, freedomOf(b, s.Lower[v], s.Upper[v])
	r := s.row(v)
	c := s.beta[r]
	if n := len(s.Rows); len(s.beta) > n {
		c += s.beta[int(r)+n]
	}
	s.squares += c*c - s.coefficient[r]*s.coefficient[r]
	s.coefficient[r], s.peak = c, max(s.peak, math.Abs(c))
}

// useDouble goes on in float64, from a product that is computed anew.
func (s *solver) useDouble(ctx context.Context) error {
	s.engine.release()
	s.engine, s.pivoter, s.whole = newEngine(s.matrix.Double(), len(s.beta)), nil, 0
	s.change.reset()
	s.peak, s.squares = 0, 0
	for r, c := range s.coefficient {
		s.change.add(s.Rows[r], c)
		s.peak, s.squares = max(s.peak, math.Abs(c)), s.squares+c*c
	}
	clear(s.product)
	return s.engine.AddProduct(ctx, s.product, s.Rows, s.change.rows, s.change.amounts)
}

// stepLimit bounds the time of a fit that does not converge. LIBSVM allows 10⁷ or 100·n.
func (s *solver) stepLimit() int { return max(20_000_000, 2000*len(s.Rows)) }

func (s *solver) run(ctx context.Context) (Outcome, error) {
	first, stuck, patience := 0.0, false, s.patience(ctx)
	for {
		violation := s.scan()
		tolerance := s.tolerance(violation)
		s.violation, s.allowed, first = violation, tolerance, max(first, violation)
		noise := s.engine.Noise(math.Sqrt(max(s.squares, 0)), s.peak)
		if math.IsNaN(violation) || noise*0 != 0 {
			return NotFinite, nil
		}
		solved := violation <= tolerance || s.gapIsClosed()
		var err error
		switch exhausted := s.steps >= s.stepLimit(); {
		case !solved && s.steps > patience:
			patience, err = math.MaxInt, s.rescue(ctx)
		case !solved && !stuck && !exhausted && violation > s.floor(tolerance, noise):
			s.report(first, violation, tolerance)
			stuck, err = s.round(ctx, violation, max(tolerance, noise))
		case len(s.dropped) > 0:
			stuck, err = false, s.restore(ctx)
		case solved && noise <= max(tolerance, violation):
			return Solved, nil
		case exhausted:
			return TooSlow, nil
		case s.engine.single():
			stuck, err = false, s.useDouble(ctx)
		default:
			return TooFine, nil
		}
		if err != nil {
			return 0, err
		}
	}
}

// floor is the violation at which the present precision has done what it can.
// Where even float64 cannot reach the tolerance, it is pointless to get close.
func (s *solver) floor(tolerance, noise float64) float64 {
	if tolerance < noise && !s.engine.single() {
		return 1e4 * noise
	}
	return 2 * noise
}

// tolerance tightens the problem's own where the solution is so flat, as with
// a tiny C, that its whole range is within that.
func (s *solver) tolerance(violation float64) float64 {
	tolerance := s.Tolerance(s.multipliers())
	if violation <= tolerance && len(s.dropped) == 0 {
		low, high := s.product[0], s.product[0]
		for _, x := range s.product {
			low, high = min(low, x), max(high, x)
		}
		s.spread = high - low
	}
	return min(tolerance, max(flatShare*s.spread, flatFloor*tolerance))
}

// The tolerance is at most flatShare of the range of K·β, but is not cut to less than flatFloor of itself.
const flatShare, flatFloor = 2e-3, 1e-3

func (s *solver) report(first, violation, tolerance float64) {
	if s.Progress != nil && tolerance > 0 {
		s.Progress(max(math.Log(first/violation)/math.Log(first/tolerance), float64(s.steps)/float64(s.stepLimit())))
	}
}

func (s *solver) solution(outcome Outcome) *Solution {
	*s.Spare = Solution{
		Outcome: outcome, Variables: s.beta, Coefficients: s.coefficient, Product: s.product,
		Multipliers: s.multipliers(), Objective: s.objective(), Gap: s.gap(),
		Violation: s.violation, Tolerance: s.allowed, Steps: s.steps, values: s.Spare.values,
	}
	return s.Spare
}
