// Package qp solves the one quadratic program behind every SVM:
//
//	minimise ½βᵀKβ − tᵀβ  with  lower ≤ β ≤ upper  and at most two fixed sums.
//
// The solver is chunking with SMO inside. Each round picks a working set of
// some hundred variables, improves it by second-order SMO (Fan, Chen and Lin,
// 2005) on its own tile of K, and updates the other gradients in one product.
// Variables that stay at a bound are shrunk away, and checked before the end.
// Where SMO zigzags, an active-set method takes its place on the tile. An
// interior-point method serves where neither gets on, or on request.
package qp

import (
	"context"

	"github.com/kernfit/kernfit/gram"
)

// A Problem is one instance of the program.
type Problem struct {
	// Rows names the problem's rows in the kernel matrix.
	Rows []int32
	// Target, Lower and Upper have a value per variable. There is a variable
	// for each row, or two: then variables i and i + len(Rows) add up to row i's
	// coefficient, which lets a regression charge each sign its own ε.
	Target, Lower, Upper []float64
	// Sums holds the fixed sums: none, one over all variables, or one over the
	// variables before Split and one over the rest.
	Sums  []float64
	Split int

	Method Method

	// Start is a point to start from, or nil. It is moved into the feasible set first.
	Start []float64
	// StartProduct is K·Start for each row, if it is known.
	StartProduct []float64

	// Tolerance returns the violation of the KKT conditions that may remain,
	// given the present estimate of each sum's multiplier.
	Tolerance func(multipliers [2]float64) float64
	// Gap, if above 0, also ends the search once the duality gap is that share of the objective.
	Gap float64
	// Progress, if set, is told the share of the work that seems to be done.
	Progress func(done float64)
	// Spare, if set, is a solution that is no longer needed. The new one may take its memory.
	Spare *Solution
}

// A Solution is where the solver stopped.
type Solution struct {
	Outcome Outcome
	// Variables is β, and Coefficients its sum for each row.
	Variables, Coefficients []float64
	// Product is K·β for each row.
	Product []float64
	// Multipliers holds, for each sum, the gradient K·β − t of its variables that are not at a bound.
	Multipliers [2]float64
	// Objective is ½βᵀKβ − tᵀβ, and Gap bounds its distance from the optimum.
	Objective, Gap float64
	// Violation is the largest violation of the KKT conditions, and Tolerance what was allowed.
	Violation, Tolerance float64
	Steps                int

	values []float64 // behind the slices
}

// An Outcome says why the solver stopped.
type Outcome int

// The outcomes.
const (
	Solved Outcome = iota
	// TooSlow means that the steps ran out.
	TooSlow
	// TooFine means that rounding errors in float64 are larger than the tolerance.
	TooFine
	// NotFinite means that the kernel overflowed or gave NaN.
	NotFinite
)

// Solve solves a problem whose feasible set is not empty. It fails only when
// ctx is done, or when the [Interior] method is asked for and cannot be used.
func Solve(ctx context.Context, k *gram.Matrix, p Problem) (*Solution, error) {
	m := merge(p, k.Originals())
	if m == nil {
		return solve(ctx, k, p)
	}
	s, err := solve(ctx, k, m.merged)
	if err != nil {
		return nil, err
	}
	return m.expand(s), nil
}

func solve(ctx context.Context, k *gram.Matrix, p Problem) (*Solution, error) {
	refined := p.Method == Interior && len(p.Rows) > wholeRows
	if refined {
		p.Method, p.Gap = Automatic, 0
	}
	s := newSolver(k, p)
	defer s.release()
	if err := s.start(ctx); err != nil {
		return nil, err
	}
	outcome, err := s.run(ctx)
	if refined && err == nil && outcome != NotFinite {
		if err = s.refine(ctx); err == nil {
			outcome, err = s.run(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	return s.solution(outcome), nil
}

// groups returns the number of sets of variables that can trade with each other.
func (p *Problem) groups() int { return max(1, len(p.Sums)) }

// span returns the variables of a group.
func (p *Problem) span(group int) (from, to int) {
	switch {
	case len(p.Sums) < 2:
		return 0, len(p.Target)
	case group == 0:
		return 0, p.Split
	}
	return p.Split, len(p.Target)
}

// group returns the group of a variable.
func (p *Problem) group(v int) int {
	if len(p.Sums) == 2 && v >= p.Split {
		return 1
	}
	return 0
}

// row returns the position in Rows of a variable's row.
func (p *Problem) row(v int32) int32 {
	if n := int32(len(p.Rows)); v >= n {
		return v - n
	}
	return v
}
