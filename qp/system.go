package qp

import (
	"context"
	"errors"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
)

// A system solves (K + D)·x = b for a positive diagonal D.
type system interface {
	// factor prepares for a diagonal, and reports whether the matrix is positive definite.
	factor(ctx context.Context, diagonal []float64) (bool, error)
	solve(b []float64) []float64
	// size is the mean of K's diagonal.
	size() float64
}

// damping, times the size of K, is added to D, which nears 0 for the free
// variables. It keeps the systems solvable, and only shortens the steps a little.
const damping = 1e-14

// thin reports whether K = X·Xᵀ with so few columns that the system is best solved through them.
func (s *solver) thin() bool {
	x := s.matrix.Factor()
	return x != nil && x.Width() < len(s.Rows)
}

// interiorBytes is the memory of the interior-point method's matrices.
func (s *solver) interiorBytes() int64 {
	if s.thin() {
		return 2 * linalg.SymmetricBytes(s.matrix.Factor().Width())
	}
	return 2 * linalg.SymmetricBytes(len(s.Rows))
}

func (s *solver) newSystem(ctx context.Context) (rows system, err error) {
	if need := s.interiorBytes(); need > job.Memory(ctx) {
		return nil, data.Invalid("the interior-point solver needs %.1f GB for %d rows, which is more than the memory budget; raise that, or use solver=lowrank",
			float64(need)/(1<<30), len(s.Rows))
	}
	if s.thin() {
		rows = newThinSystem(s.matrix.Factor(), s.Rows)
	} else if rows, err = s.newFullSystem(ctx); err != nil {
		return nil, err
	}
	if len(s.beta) > len(s.Rows) {
		return &twinSystem{system: rows}, nil
	}
	return rows, nil
}

// cholesky returns nil, and no error, for a matrix that is not positive definite.
func cholesky(ctx context.Context, s *linalg.Symmetric) (*linalg.Cholesky, error) {
	factor, err := s.Cholesky(ctx)
	if _, indefinite := errors.AsType[*linalg.PivotError](err); indefinite {
		err = nil
	}
	return factor, err
}

// A fullSystem holds all of K, and factors in n³/3 operations.
type fullSystem struct {
	kernel, work *linalg.Symmetric
	root         *linalg.Cholesky
	mean, shift  float64
}

func (s *solver) newFullSystem(ctx context.Context) (*fullSystem, error) {
	n := len(s.Rows)
	f := &fullSystem{kernel: linalg.NewSymmetric(n), work: linalg.NewSymmetric(n)}
	for p := range f.kernel.Panels() {
		end := min(n, (p+1)*linalg.Lanes)
		if err := s.matrix.Double().Tile(ctx, f.kernel.Panel(p), linalg.Lanes, s.Rows[p*linalg.Lanes:end], s.Rows[:end]); err != nil {
			return nil, err
		}
		for j := 0; end == n && j < n; j++ {
			clear(simd.Line(f.kernel.Panel(p), j)[n-p*linalg.Lanes:])
		}
	}
	for _, k := range f.kernel.Diagonal() {
		f.mean += math.Abs(k) / float64(n)
	}
	f.shift = damping * f.mean
	return f, nil
}

func (f *fullSystem) size() float64 { return f.mean }

func (f *fullSystem) factor(ctx context.Context, diagonal []float64) (factored bool, err error) {
	for ; f.shift <= 1e-8*f.mean; f.shift = max(100*f.shift, math.SmallestNonzeroFloat64) {
		f.work.Copy(f.kernel)
		f.work.AddDiagonal(diagonal)
		f.work.Shift(f.shift)
		if f.root, err = cholesky(ctx, f.work); f.root != nil || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

func (f *fullSystem) solve(b []float64) []float64 { return f.root.Solve(b) }

// A thinSystem has K = X·Xᵀ with r columns, and factors in n·r² operations by
// the Sherman-Morrison-Woodbury identity (Fine and Scheinberg, 2001):
//
//	(D + X·Xᵀ)⁻¹ = D⁻¹ − D⁻¹·X·(I + Xᵀ·D⁻¹·X)⁻¹·Xᵀ·D⁻¹.
type thinSystem struct {
	x       *data.Matrix
	rows    []int32
	mean    float64
	inverse []float64 // of D
	root    *linalg.Cholesky
}

func newThinSystem(x *data.Matrix, rows []int32) *thinSystem {
	t := &thinSystem{x: x, rows: rows, inverse: make([]float64, len(rows))}
	for _, i := range rows {
		values := x.Row(int(i)).Values
		t.mean += simd.Dot(values, values) / float64(len(rows))
	}
	return t
}

func (t *thinSystem) size() float64 { return t.mean }

func (t *thinSystem) factor(ctx context.Context, diagonal []float64) (bool, error) {
	for k, d := range diagonal {
		t.inverse[k] = 1 / (d + 100*damping*t.mean) // the identity loses as many digits as D is below K
	}
	inner := linalg.NewSymmetric(t.x.Width())
	inner.Shift(1)
	err := inner.AddSquares(ctx, len(t.rows), func(k int, x []float64) { t.x.AddRow(int(t.rows[k]), x, math.Sqrt(t.inverse[k])) })
	if err == nil {
		t.root, err = cholesky(ctx, inner)
	}
	return err == nil && t.root != nil, err
}

func (t *thinSystem) solve(b []float64) []float64 {
	grain := par.Grain(t.x.Width())
	w := t.root.Solve(linalg.Sum(len(b), grain, t.x.Width(), func(k int, sum []float64) {
		t.x.AddRow(int(t.rows[k]), sum, b[k]*t.inverse[k])
	}))
	x := make([]float64, len(b))
	par.Ranges(len(b), grain, func(from, to int) {
		for k := from; k < to; k++ {
			x[k] = (b[k] - t.x.RowDot(int(t.rows[k]), w)) * t.inverse[k]
		}
	})
	return x
}

// A twinSystem has two variables for each row. Their stiffnesses combine like
// springs in series, so it is solved through a system of one variable per row.
type twinSystem struct {
	system
	diagonal, combined []float64
}

func (t *twinSystem) factor(ctx context.Context, diagonal []float64) (bool, error) {
	n := len(diagonal) / 2
	t.diagonal, t.combined = simd.Grow(t.diagonal, 2*n), simd.Grow(t.combined, n)
	for v, d := range diagonal {
		t.diagonal[v] = d + damping*t.size()
	}
	for r := range n {
		t.combined[r] = 1 / (1/t.diagonal[r] + 1/t.diagonal[n+r])
	}
	return t.system.factor(ctx, t.combined)
}

func (t *twinSystem) solve(b []float64) []float64 {
	n, d := len(t.combined), t.diagonal
	right, x := make([]float64, n), make([]float64, 2*n)
	for r := range n {
		right[r] = t.combined[r] * (b[r]/d[r] + b[n+r]/d[n+r])
	}
	for r, sum := range t.system.solve(right) {
		x[r] = (b[r] - b[n+r] + d[n+r]*sum) / (d[r] + d[n+r])
		x[n+r] = (b[n+r] - b[r] + d[r]*sum) / (d[r] + d[n+r])
	}
	return x
}
