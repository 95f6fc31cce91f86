package linalg

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/internal/simd"
)

// A Source computes parts of a positive semidefinite matrix on demand.
type Source interface {
	// Square returns the entries among some rows.
	Square(ctx context.Context, rows []int) (*Symmetric, error)
	// Columns returns a function that sets out to the given columns of the rows from first on.
	// Entries on the matrix's diagonal are not used.
	Columns(columns []int) (fill func(ctx context.Context, out *Dense, first int) error, err error)
}

// Pivoting says how far an incomplete factor goes.
type Pivoting struct {
	// Rank is the most columns.
	Rank int
	// Tolerance is the share of its diagonal entry that a row may keep
	// unexplained. It defaults to 1e-13, which rounding can just resolve.
	Tolerance float64
	// Weights, if not nil, multiply each row's chance of being drawn. They are positive.
	Weights []float64
	Seed    uint64
}

// An Incomplete is a low-rank approximation F·Fᵀ that equals its matrix in the pivots' rows.
type Incomplete struct {
	// Factor is F. It has a column per pivot.
	Factor *Dense
	Pivots []int
	// Residual is the diagonal of what F·Fᵀ leaves out, with 0 for a row within the tolerance.
	Residual []float64
}

// Exact reports whether all rows are within the tolerance.
func (f *Incomplete) Exact() bool {
	return !slices.ContainsFunc(f.Residual, func(x float64) bool { return x > 0 })
}

// Root returns the Cholesky factor of the matrix among the pivots, which is their rows of F.
func (f *Incomplete) Root() *Cholesky {
	return lowerTriangle(len(f.Pivots), func(i, j int) float64 { return f.Factor.At(f.Pivots[i], j) })
}

func lowerTriangle(n int, entry func(i, j int) float64) *Cholesky {
	l := NewSymmetric(n).stored
	for i := range n {
		for j := range i + 1 {
			l.panels[i/Lanes][j*Lanes+i%Lanes] = entry(i, j)
		}
	}
	return &Cholesky{n, l}
}

const (
	// proposals is the number of rows drawn in a round. About half become pivots.
	proposals = 192
	// threshold keeps pivots above this share of the largest residual, both relative
	// to their diagonal entries. Smaller ones would magnify their rounding errors.
	threshold = 1e-2
	// indefinite is how far below 0, relative to the diagonal, rounding cannot take a residual.
	indefinite = 1e-6
	// bandRows is the number of rows that get their new columns together, in the last-level cache.
	bandRows = 4096
)

// IncompleteCholesky approximates the matrix with the given diagonal in n·r²
// operations and n·r entries. It fails with a [*PivotError] where it sees that
// the matrix is not semidefinite.
//
// Pivots are drawn in proportion to the residual diagonal, a block at a time,
// and thinned by rejection (Epperly, Tropp and Webber 2024). Unlike the greedy
// choice, that does not spend the rank on outliers.
func IncompleteCholesky(ctx context.Context, source Source, diagonal []float64, p Pivoting) (*Incomplete, error) {
	n := len(diagonal)
	p.Rank, p.Tolerance = min(p.Rank, n), cmp.Or(p.Tolerance, 1e-13)
	e := elimination{
		Incomplete: Incomplete{Residual: slices.Clone(diagonal)}, Pivoting: p, source: source, diagonal: diagonal,
		room: NewDense(n, p.Rank), band: NewDense(min(n, bandRows), min(p.Rank, proposals)), rng: rand.New(rand.NewPCG(p.Seed, 0)),
	}
	for {
		e.Factor = e.room.Slice(0, n, 0, len(e.Pivots))
		largest, err := e.settle()
		if err != nil {
			return nil, err
		}
		if largest == 0 || len(e.Pivots) == p.Rank {
			return &e.Incomplete, nil
		}
		if err := e.round(ctx, threshold*largest); err != nil {
			return nil, err
		}
	}
}

// An elimination is an incomplete factor in the making.
type elimination struct {
	Incomplete
	Pivoting
	source     Source
	diagonal   []float64
	room, band *Dense
	rng        *rand.Rand
}

// settle zeroes the residuals that are within the tolerance, and returns the largest relative one.
func (e *elimination) settle() (largest float64, err error) {
	for i, residual := range e.Residual {
		switch entry := e.diagonal[i]; {
		// A row that was set to 0 may go on to lose what it had.
		case !(residual >= -(indefinite+e.Tolerance)*entry) || math.IsInf(residual, 1):
			return 0, &PivotError{i, residual}
		case residual <= e.Tolerance*entry:
			e.Residual[i] = 0
		default:
			largest = max(largest, residual/entry)
		}
	}
	return largest, nil
}

// round adds some pivots whose relative residuals are at least least.
func (e *elimination) round(ctx context.Context, least float64) error {
	drawn := e.draw(least)
	if len(drawn) == 0 { // the sum of the chances overflowed
		return &PivotError{slices.Index(e.Residual, slices.Max(e.Residual)), math.Inf(1)}
	}
	block, err := e.source.Square(ctx, drawn)
	if err != nil {
		return err
	}
	known := e.Factor.Gather(drawn)
	if err := block.AddProduct(ctx, -1, known, known.T()); err != nil {
		return err
	}
	pivots, root := e.thin(drawn, block, max(least, e.Tolerance))
	if len(pivots) == 0 {
		return nil
	}
	return e.extend(ctx, pivots, root)
}

// draw samples distinct rows at even steps along their cumulative chances, and shuffles them.
func (e *elimination) draw(least float64) (drawn []int) {
	chance := func(i int) float64 {
		switch {
		case e.Residual[i] < least*e.diagonal[i]:
			return 0
		case e.Weights == nil:
			return e.Residual[i]
		}
		return e.Residual[i] * e.Weights[i]
	}
	total := 0.0
	for i := range e.Residual {
		total += chance(i)
	}
	position := e.rng.Float64()
	for i := 0; i < len(e.Residual) && len(drawn) < proposals; i++ {
		if position += chance(i) / total * proposals; !(position < 1) {
			drawn, position = append(drawn, i), position-math.Floor(position)
		}
	}
	e.rng.Shuffle(len(drawn), func(a, b int) { drawn[a], drawn[b] = drawn[b], drawn[a] })
	return drawn
}

// thin keeps each drawn row with the chance that those kept before it leave
// it, and returns the factor of the residual block among the kept ones.
func (e *elimination) thin(drawn []int, block *Symmetric, least float64) (pivots []int, root *Cholesky) {
	var (
		kept []int // positions in drawn
		rows [][]float64
	)
	for k, i := range drawn {
		row := make([]float64, len(kept)+1)
		for j, other := range kept {
			row[j] = (block.At(k, other) - simd.Dot(row[:j], rows[j])) / rows[j][j]
		}
		e.Residual[i] = block.At(k, k) // so that a row which the two sums place differently is not drawn for ever
		pivot := e.Residual[i] - simd.Dot(row, row)
		if pivot >= max(least*e.diagonal[i], e.rng.Float64()*e.Residual[i]) && len(e.Pivots)+len(kept) < e.Rank {
			row[len(kept)] = math.Sqrt(pivot)
			kept, rows, pivots = append(kept, k), append(rows, row), append(pivots, i)
		}
	}
	return pivots, lowerTriangle(len(rows), func(i, j int) float64 { return rows[i][j] })
}

// extend adds the pivots' columns (A[:, pivots] − F·F[pivots]ᵀ)·root⁻ᵀ.
func (e *elimination) extend(ctx context.Context, pivots []int, root *Cholesky) error {
	fill, err := e.source.Columns(pivots)
	if err != nil {
		return err
	}
	known, n, rank := e.Factor.Gather(pivots), len(e.diagonal), len(e.Pivots)
	for top := 0; top < n; top += bandRows {
		bottom := min(n, top+bandRows)
		band := e.band.Slice(0, bottom-top, 0, len(pivots))
		if err := fill(ctx, band, top); err != nil {
			return err
		}
		if err := band.AddProduct(ctx, -1, e.Factor.Slice(top, bottom, 0, rank), known.T()); err != nil {
			return err
		}
		if err := root.ForwardRows(ctx, band); err != nil {
			return err
		}
		simd.AddScaled(e.Residual[top:], band.RowDots(band), -1)
		band.eachPanel(func(p int, panel []float64) {
			copy(e.room.Panel(top/Lanes + p)[rank*Lanes:], panel[:len(pivots)*Lanes])
		})
	}
	for k, i := range pivots {
		e.Residual[i] = 0
		for j := range pivots {
			e.room.Set(i, rank+j, root.At(k, j))
		}
	}
	e.Pivots = append(e.Pivots, pivots...)
	return nil
}

// Square implements [Source].
func (s *Symmetric) Square(_ context.Context, rows []int) (*Symmetric, error) {
	square := NewSymmetric(len(rows))
	for a, i := range rows {
		for b, j := range rows[:a+1] {
			square.Set(a, b, s.At(i, j))
		}
	}
	return square, nil
}

// Columns implements [Source].
func (s *Symmetric) Columns(columns []int) (fill func(ctx context.Context, out *Dense, first int) error, err error) {
	return func(ctx context.Context, out *Dense, first int) error {
		out.Zero()
		for k, j := range columns {
			for i := range out.rows {
				out.Set(i, k, s.At(first+i, j))
			}
		}
		return ctx.Err()
	}, nil
}
