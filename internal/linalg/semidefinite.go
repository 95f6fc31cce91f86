package linalg

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/internal/simd"
)

// A Semidefinite solves A·x = b for a matrix that may be singular, such as that
// of the normal equations of dependent columns. Of all solutions it gives the shortest.
type Semidefinite struct {
	// root factors A among the pivots, which are nil where they are all its rows in order.
	root   *Cholesky
	pivots []int
	// The rows of null span A's null space, and measured holds them times the
	// norm's weights. overlap factors measured·nullᵀ. All are nil at full rank.
	null, measured *Dense
	overlap        *Cholesky
}

// clearPivot is the share of its diagonal entry that each pivot must keep to rule out a singular matrix without pivoting.
const clearPivot = 1e-6

// Semidefinite factors s, which it leaves as it is. The rank that it finds does not
// depend on the scale of each row. A solution's squared length is Σ norm[i]·x[i]².
func (s *Symmetric) Semidefinite(ctx context.Context, norm []float64) (*Semidefinite, error) {
	diagonal := s.Diagonal()
	root, err := s.Clone().Cholesky(ctx)
	regular := err == nil
	for i := 0; regular && i < s.n; i++ {
		regular = root.At(i, i)*root.At(i, i) > clearPivot*diagonal[i]
	}
	if regular {
		return &Semidefinite{root: root}, nil
	}
	f, err := IncompleteCholesky(ctx, s, diagonal, Pivoting{Rank: s.n})
	if err != nil {
		return nil, err
	}
	solver := &Semidefinite{root: f.Root(), pivots: append([]int{}, f.Pivots...)}
	if len(f.Pivots) == s.n {
		return solver, nil
	}
	return solver, solver.findNullSpace(ctx, f.Factor, norm)
}

// findNullSpace writes each row that is no pivot as a combination of those that are.
func (s *Semidefinite) findNullSpace(ctx context.Context, factor *Dense, norm []float64) (err error) {
	var others []int
	for i, sorted := 0, slices.Sorted(slices.Values(s.pivots)); i < factor.rows; i++ {
		if _, pivot := slices.BinarySearch(sorted, i); !pivot {
			others = append(others, i)
		}
	}
	combinations := factor.Gather(others)
	if err := s.root.BackwardRows(ctx, combinations); err != nil {
		return err
	}
	s.null = NewDense(len(others), factor.rows)
	for k, other := range others {
		s.null.Set(k, other, -1)
		for j, pivot := range s.pivots {
			s.null.Set(k, pivot, combinations.At(k, j))
		}
	}
	s.measured = Clone(s.null)
	s.measured.Scale(nil, norm)
	overlap := NewSymmetric(len(others))
	if err := overlap.AddProduct(ctx, 1, s.measured, s.null.T()); err != nil {
		return err
	}
	// Rows in very different units can make the overlap singular to rounding.
	// The margin then leaves a solution a little longer, but still a solution.
	const margin = 1e-12
	for k, entry := range overlap.Diagonal() {
		overlap.Set(k, k, entry*(1+margin))
	}
	s.overlap, err = overlap.Cholesky(ctx)
	return err
}

// Regular reports whether A is so far from singular that one solve gives most digits.
func (s *Semidefinite) Regular() bool { return s.pivots == nil }

// Solve returns the shortest x with A·x = b, if there is one. As a map of b it is symmetric and semidefinite.
func (s *Semidefinite) Solve(b []float64) []float64 {
	if s.pivots == nil {
		return s.root.Solve(b)
	}
	b = s.project(slices.Clone(b), s.null, s.measured)
	x, basic := make([]float64, len(b)), make([]float64, len(s.pivots))
	for j, pivot := range s.pivots {
		basic[j] = b[pivot]
	}
	for j, value := range s.root.Solve(basic) {
		x[s.pivots[j]] = value
	}
	return s.project(x, s.measured, s.null)
}

// project takes from x the combination of the rows of along that leaves it orthogonal to those of against.
func (s *Semidefinite) project(x []float64, against, along *Dense) []float64 {
	if s.null != nil {
		simd.AddScaled(x, along.VecMul(s.overlap.Solve(against.MulVec(x))), -1)
	}
	return x
}

// Forms returns b·Solve(b) for each row b of m, which must lie in A's range. It may overwrite m.
func (s *Semidefinite) Forms(ctx context.Context, m *Dense) ([]float64, error) {
	if s.pivots != nil {
		m = Clone(Clone(m.T()).Gather(s.pivots).T())
	}
	err := s.root.ForwardRows(ctx, m)
	return m.RowDots(m), err
}
