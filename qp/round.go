package qp

import (
	"context"

	"github.com/kernfit/kernfit/internal/simd"
)

// Work on one set stops at reduction times the overall violation, or at wholeReduction times that if it is the whole problem.
const reduction, wholeReduction = 0.1, 1e-4

// round improves one working set, and reports whether nothing moved.
func (s *solver) round(ctx context.Context, violation, tolerance float64) (stuck bool, err error) {
	share, small := wholeReduction, s.isSmall()
	if !small {
		share = reduction
		s.shrink(violation)
	}
	s.considerPivoting()
	s.choose()
	w := &s.working
	steps, err := s.improve(ctx, violation, max(share*violation, 0.9*tolerance))
	if err != nil {
		return false, err
	}
	s.steps += max(steps, len(w.variables)/4) // a round has its price even when it takes few steps
	if !small {
		s.violators.learn(s.movedShare(violation))
	}
	s.accept()
	stuck = len(s.change.rows) == 0
	if s.pivoter != nil && (stuck || len(s.pivoter.slots) >= largestBasis) {
		s.pivoter, s.lost, stuck = nil, 0, false // SMO has the last word
	}
	return stuck, s.addProduct(ctx, s.spareTile())
}

// accept moves the variables to their values in the working set, and notes the change.
func (s *solver) accept() {
	w := &s.working
	s.change.reset()
	w.moves.reset()
	for k, v := range w.variables {
		if v >= 0 && w.beta[k] != s.beta[v] {
			s.change.add(w.rows[k], w.beta[k]-s.beta[v])
			w.moves.add(int32(k), w.beta[k]-s.beta[v])
			s.set(v, w.beta[k])
		}
	}
}

// With more than tileShare active rows for each slot, setting the tile's rows apart saves nothing.
const tileShare = 8

// spareTile applies the round's change to the product of the working set's
// rows, whose entries are in its tile, and returns the other active rows.
func (s *solver) spareTile() *activeRows {
	w, rest := &s.working, &s.outside
	if len(s.rows.positions) > tileShare*len(w.variables) || (s.matrix.Factor() != nil && !s.isSmall()) {
		return &s.rows
	}
	s.sums = simd.Grow(s.sums, len(w.variables))
	s.engine.tileProduct(s.sums, &w.moves)
	done := s.marks
	for k, v := range w.variables {
		if v >= 0 && !done[s.row(v)] {
			s.product[s.row(v)] += s.sums[k]
			done[s.row(v)] = true
		}
	}
	rest.positions, rest.inMatrix = rest.positions[:0], rest.inMatrix[:0]
	for k, r := range s.rows.positions {
		if !done[r] {
			rest.positions, rest.inMatrix = append(rest.positions, r), append(rest.inMatrix, s.rows.inMatrix[k])
		}
		done[r] = false
	}
	return rest
}

// addProduct applies the pending change to the product of some rows.
func (s *solver) addProduct(ctx context.Context, rows *activeRows) error {
	if len(rows.positions) == 0 || len(s.change.rows) == 0 {
		return ctx.Err()
	}
	if len(rows.positions) == len(s.product) {
		return s.engine.AddProduct(ctx, s.product, s.Rows, s.change.rows, s.change.amounts)
	}
	s.sums = simd.Grow(s.sums, len(rows.positions))
	clear(s.sums)
	err := s.engine.AddProduct(ctx, s.sums, rows.inMatrix, s.change.rows, s.change.amounts)
	for k, r := range rows.positions {
		s.product[r] += s.sums[k]
	}
	return err
}
