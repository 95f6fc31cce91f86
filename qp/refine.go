package qp

import (
	"context"
	"math"
)

// wholeRows is the most rows that the interior-point method takes all at once, in under a millisecond.
const wholeRows = 100

// refine takes a β that is near the optimum to all its digits. Most variables are by then
// known to end at a bound, so the interior-point method, whose time is cubic, gets only the rows
// of the others. Should one that it did not get turn out to move, it starts again with more.
func (s *solver) refine(ctx context.Context) error {
	doubtful := make([]bool, len(s.Rows))
	for {
		s.adopt()
		if err := s.useDouble(ctx); err != nil || !s.doubt(doubtful) {
			return err
		}
		part, variables, err := s.restrict(ctx, doubtful)
		if err != nil {
			return err
		}
		inner := newSolver(s.matrix, part)
		err = inner.requireInterior(ctx, part.Start)
		for k, v := range variables {
			s.beta[v] = inner.beta[k]
		}
		s.steps += inner.steps
		if inner.release(); err != nil {
			return err
		}
	}
}

// doubt marks the rows of all variables that are not pressed firmly against a bound,
// and reports whether the worst violators were not among the marked rows before.
func (s *solver) doubt(doubtful []bool) (more bool) {
	const firmly = 10 // violations
	margin, multipliers := firmly*s.scan(), s.multipliers()
	for group, side := range s.active[:s.groups()] {
		for _, v := range side.extremes {
			if v >= 0 && !doubtful[s.row(v)] {
				more, doubtful[s.row(v)] = more || side.falling > side.rising, true
			}
		}
		for k, v := range side.variables {
			if !isIdle(side.gradient[k]-multipliers[group], s.freedom[v], -margin, margin) {
				doubtful[s.row(v)] = true
			}
		}
	}
	return more && !math.IsNaN(margin)
}

// restrict returns the problem of some rows, while the others stay as they are, and which variables it has.
func (s *solver) restrict(ctx context.Context, kept []bool) (part Problem, variables []int32, _ error) {
	part = Problem{Method: Interior, Sums: make([]float64, len(s.Sums))}
	var coefficients []float64
	for r, row := range s.Rows {
		if kept[r] {
			part.Rows, coefficients = append(part.Rows, row), append(coefficients, s.coefficient[r])
		}
	}
	own := make([]float64, len(part.Rows))
	if err := s.matrix.Double().AddProduct(ctx, own, part.Rows, part.Rows, coefficients); err != nil {
		return part, nil, err
	}
	for v, b := range s.beta {
		r := s.row(int32(v))
		if !kept[r] {
			continue
		}
		others := s.product[r] - own[len(variables)%len(own)]
		variables, part.Start, part.Target = append(variables, int32(v)), append(part.Start, b), append(part.Target, s.Target[v]-others)
		part.Lower, part.Upper = append(part.Lower, s.Lower[v]), append(part.Upper, s.Upper[v])
		if len(s.Sums) > 0 {
			part.Sums[s.group(v)] += b
		}
		if v < s.Split {
			part.Split++
		}
	}
	return part, variables, nil
}
