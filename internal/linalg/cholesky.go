package linalg

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/simd"
)

// A Cholesky is the lower triangular factor L of a positive definite matrix A = L·Lᵀ.
// But for [Cholesky.Inverse], its methods leave it as it is, and are safe for concurrent use.
type Cholesky struct {
	n int
	// Tiles on the diagonal are zero in their upper half, and so is the padding.
	stored view
}

// A PivotError says where a matrix turned out not to be positive definite.
type PivotError struct {
	// Index is the zero-based row: the matrix of the rows before it is positive definite.
	Index int
	// Value is what those rows left of its diagonal entry: at most 0, infinite or NaN.
	Value float64
}

func (e *PivotError) Error() string {
	return fmt.Sprintf("the matrix is not positive definite: pivot %d is %.3g", e.Index+1, e.Value)
}

// Cholesky factors s in n³/3 operations, or fails with a [*PivotError]. The
// factor takes over the storage of s. Filling s again reuses it, and ends the factor's life.
func (s *Symmetric) Cholesky(ctx context.Context) (*Cholesky, error) {
	if on := deviceFor(ctx, cube(s.n)/6, s.n*s.n); on != nil {
		return s.choleskyOn(ctx, on)
	}
	if err := factor(ctx, s.stored, s.n); err != nil {
		return nil, err
	}
	return &Cholesky{s.n, s.stored}, nil
}

// factor halves the matrix, so that nearly all its work is in large products
// (Gustavson 1997). The whole matrix, of which a is on the diagonal, has n rows.
func factor(ctx context.Context, a view, n int) error {
	switch a.width {
	case 0:
		return nil
	case 1:
		return factorTile(a.tile(0, 0), a.left*Lanes, n)
	}
	half := split(a.width)
	first, below, rest := a.diagonal(0, half), a.rows(half, a.width).columns(0, half), a.diagonal(half, a.width)
	if err := factor(ctx, first, n); err != nil {
		return err
	}
	if err := forward(ctx, below, first); err != nil {
		return err
	}
	if err := update(ctx, rest, -1, below, below); err != nil {
		return err
	}
	return factor(ctx, rest, n)
}

// split returns about half of width, in whole blocks where it is large.
func split(width int) int {
	if width <= blockSide {
		return (width + 1) / 2
	}
	return simd.RoundUp(width/2, blockSide)
}

// factorTile factors the tile whose rows start at first.
func factorTile(tile []float64, first, n int) error {
	for j := range min(Lanes, n-first) {
		column := simd.Line(tile, j)
		simd.Update(column, tile[:j*Lanes], tile[j:], nil, -1)
		pivot := column[j]
		if !(pivot > 0) || math.IsInf(pivot, 1) {
			return &PivotError{first + j, pivot}
		}
		root := math.Sqrt(pivot)
		simd.For[float64]().Affine(column, column, 1/root, 0)
		clear(column[:j])
		column[j] = root
	}
	return nil
}

// Len returns the number of rows.
func (c *Cholesky) Len() int { return c.n }

// At returns an entry of L.
func (c *Cholesky) At(i, j int) float64 {
	if j > i {
		return 0
	}
	return c.stored.panels[i/Lanes][j*Lanes+i%Lanes]
}

// LogDet returns the logarithm of A's determinant.
func (c *Cholesky) LogDet() (sum float64) {
	for i := range c.n {
		sum += 2 * math.Log(c.At(i, i))
	}
	return sum
}

// MulVec returns L·x, which has covariance A if x is standard normal.
func (c *Cholesky) MulVec(x []float64) []float64 {
	mustMatch(len(x), c.n)
	y := make([]float64, tiles(c.n)*Lanes)
	for p, panel := range c.stored.panels {
		addLines(y[p*Lanes:], panel, x[:min(c.n, (p+1)*Lanes)])
	}
	return y[:c.n]
}

// Append returns the factor of A with more rows: cross holds their entries in
// A's columns, and corner those among themselves. It overwrites both. A new
// row costs about n² operations, and the two factors share their common panels.
func (c *Cholesky) Append(ctx context.Context, cross *Dense, corner *Symmetric) (*Cholesky, error) {
	if err := c.ForwardRows(ctx, cross); err != nil {
		return nil, err
	}
	if err := corner.AddProduct(ctx, -1, cross, cross.T()); err != nil {
		return nil, err
	}
	last, err := corner.Cholesky(ctx)
	if pivot, ok := errors.AsType[*PivotError](err); ok {
		pivot.Index += c.n
	}
	if err != nil {
		return nil, err
	}
	n, full := c.n+last.n, c.n/Lanes
	panels := slices.Concat(c.stored.panels[:full], carve(tiles(n)-full, func(p int) int { return full + p + 1 }))
	if full < tiles(c.n) {
		copy(panels[full], c.stored.panels[full])
	}
	for k := range last.n {
		row := panels[(c.n+k)/Lanes][(c.n+k)%Lanes:]
		for j := range c.n {
			row[j*Lanes] = cross.At(k, j)
		}
		for j := range k + 1 {
			row[(c.n+j)*Lanes] = last.At(k, j)
		}
	}
	return &Cholesky{n, view{panels: panels, width: len(panels), symmetric: true}}, nil
}
