package gram

import (
	"context"
	"errors"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/kernel"
)

// LowRank approximates the matrix of a resolved kernel on the rows of d, which
// must be finite, by a pivoted incomplete Cholesky factor. It takes n·r² operations and 8·n·r bytes.
func LowRank(ctx context.Context, k kernel.Kernel, d *data.Set, pivoting linalg.Pivoting) (*linalg.Incomplete, error) {
	embedded, err := embed(k, d)
	if err != nil {
		return nil, err
	}
	diagonal, err := Diagonal(core(k), embedded)
	if err != nil {
		return nil, err
	}
	if isLinear(core(k)) { // no room is needed for more pivots than columns, but for a few that rounding leaves
		pivoting.Rank = min(pivoting.Rank, embedded.X.Width()+linalg.Lanes/2)
	}
	f, err := linalg.IncompleteCholesky(ctx, source{core(k), embedded, diagonal}, diagonal, pivoting)
	return f, ExplainPivot(err, d)
}

// ExplainPivot turns a failure to factor the kernel matrix of d into an error for the user. It returns other errors as they are.
func ExplainPivot(err error, d *data.Set) error {
	pivot, ok := errors.AsType[*linalg.PivotError](err)
	switch {
	case !ok:
		return err
	case math.IsNaN(pivot.Value) || math.IsInf(pivot.Value, 0):
		return data.Invalid("%s: the kernel is not finite at this row; scale the columns, or check the kernel", d.Place(pivot.Index))
	}
	return data.Invalid("%s: with this row the kernel's matrix is not positive semidefinite, which this model needs; choose another kernel", d.Place(pivot.Index))
}

// A source is a [linalg.Source] of a kernel matrix.
type source struct {
	kernel   kernel.Kernel
	rows     *data.Set
	diagonal []float64
}

func (s source) Square(ctx context.Context, rows []int) (*linalg.Symmetric, error) {
	basis, err := NewBasis(s.kernel, s.rows.Subset(rows))
	if err != nil {
		return nil, err
	}
	square := linalg.NewSymmetric(len(rows))
	return square, basis.Fill(ctx, square)
}

func (s source) Columns(columns []int) (func(context.Context, *linalg.Dense, int) error, error) {
	basis, err := NewBasis(s.kernel, s.rows.Subset(columns))
	return func(ctx context.Context, out *linalg.Dense, first int) error {
		rows, _ := out.Dims()
		err := basis.Cross(ctx, out, s.rows.Slice(first, first+rows))
		for j, i := range columns {
			if i >= first && i < first+rows {
				out.Set(i-first, j, s.diagonal[i]) // Cross takes each row as new, and so leaves out white noise
			}
		}
		return err
	}, err
}

// A Nystrom maps any row x to the features φ(x) = L⁻¹·k(Z, x), where Z are the
// landmarks and L·Lᵀ is their kernel matrix (Williams and Seeger 2001). φ(x)·φ(y)
// approximates k(x, y), and equals it where either is a landmark.
//
// On the rows that it was made from, φ gives the rows of the incomplete factor.
// So where that would not fit in memory, it can be made from a sample and applied a block at a time.
type Nystrom struct {
	Landmarks *data.Set
	// Root is L. The function w·φ(x) has the coefficients Root.Backward(w) on the landmarks.
	Root  *linalg.Cholesky
	basis *Basis
}

// NewNystrom takes as landmarks the pivots, at least one, of a factor that [LowRank] made of k and d.
func NewNystrom(k kernel.Kernel, d *data.Set, f *linalg.Incomplete) (*Nystrom, error) {
	landmarks := d.Subset(f.Pivots)
	basis, err := NewBasis(k, landmarks)
	if err != nil {
		return nil, err
	}
	return &Nystrom{landmarks, f.Root(), basis}, nil
}

// NystromOn returns the map of landmarks that were drawn elsewhere, with a margin against rounding.
func NystromOn(ctx context.Context, k kernel.Kernel, landmarks *data.Set) (*Nystrom, error) {
	basis, err := NewBasis(k, landmarks)
	if err != nil {
		return nil, err
	}
	square := linalg.NewSymmetric(landmarks.Len())
	if err := basis.Fill(ctx, square); err != nil {
		return nil, err
	}
	root, err := square.Cholesky(ctx)
	return &Nystrom{landmarks, root, basis}, ExplainPivot(err, landmarks)
}

// Features sets the rows of out to φ of the rows of d.
func (n *Nystrom) Features(ctx context.Context, out *linalg.Dense, d *data.Set) error {
	if err := n.basis.Cross(ctx, out, d); err != nil {
		return err
	}
	return n.Root.ForwardRows(ctx, out)
}
