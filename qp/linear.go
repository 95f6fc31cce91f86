package qp

import "context"

// approachLinear moves a feasible β near the optimum where the kernel is
// linear and the rows are many, in time linear in their non-zeros. Chunking
// would pass over all rows for every few hundred variables that it settles.
// The result is only a start: the main solver checks it, and finishes what is left.
func (s *solver) approachLinear(ctx context.Context) (err error) {
	x := s.matrix.Factor()
	if x == nil {
		return nil
	}
	n, width := len(s.Rows), x.Width()
	depth := x.Stored() / x.Len()
	switch {
	case width <= newtonWidth && n >= max(newtonRows, 4*width, depth*depth/8):
		err = s.newton(ctx, x)
	case n >= descentRows || (x.IsSparse() && n >= descentRows/8):
		err = s.descend(ctx, x)
	}
	s.makeFeasible(s.beta)
	return err
}

const (
	// newtonWidth bounds the columns for Newton's method, whose steps cost their cube.
	newtonWidth = 1024
	// newtonRows is the number of narrow rows from which it beats chunking.
	newtonRows = 2048
	// descentRows is the number of dense rows from which coordinate descent beats chunking.
	descentRows = 4096
)
