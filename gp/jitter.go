package gp

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/kernel"
)

// These are shares of the mean of a matrix's diagonal.
const (
	// leastJitter is the first that is tried, and mostJitter is beyond anything that rounding explains.
	leastJitter, mostJitter = 1e-15, 1e-5
	// nugget is added throughout a search, since a jitter that came and went would make steps in the likelihood.
	nugget = 1e-11
)

// A stabiliser factors a matrix that rounding may have left short of positive definite.
type stabiliser struct {
	// fill writes the matrix, anew for each attempt.
	fill func(out *linalg.Symmetric) error
	// jitter is added to the diagonal. It rises tenfold until it serves.
	jitter float64
	// size is that of the entries whose rounding matters. It defaults to the mean of the diagonal.
	size float64
	// serves, if set, says whether a factor is accurate enough.
	serves func(root *linalg.Cholesky) bool
}

// factor fails with a [*linalg.PivotError] if no jitter helps.
func (s *stabiliser) factor(ctx context.Context, n int) (*linalg.Cholesky, error) {
	matrix := linalg.NewSymmetric(n)
	for {
		if err := s.fill(matrix); err != nil {
			return nil, err
		}
		if s.size == 0 {
			s.size = max(stat.Mean(matrix.Diagonal(), nil), 1e-280)
		}
		matrix.Shift(s.jitter)
		root, err := matrix.Cholesky(ctx)
		last := !(s.jitter < mostJitter*s.size) || math.IsInf(s.size, 0)
		if _, indefinite := errors.AsType[*linalg.PivotError](err); last || !indefinite && (err != nil || s.serves == nil || s.serves(root)) {
			return root, err
		}
		s.jitter = kernel.Tidy(max(10*s.jitter, leastJitter*s.size))
	}
}
