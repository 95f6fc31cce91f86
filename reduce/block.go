package reduce

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// A block is some outputs of an expansion, with the rows that they may use.
// It holds the incomplete Cholesky factor F of those rows' kernel matrix, whose
// pivots are the chosen ones: row i of F is φ(xᵢ) in an orthonormal basis of their span.
type block struct {
	rows, outputs []int // ascending positions in the expansion
	kernel        kernel.Kernel
	set           *data.Set

	// values and residual hold f and r at each row. Each output is over its scale, so that units do not count.
	values, residual *linalg.Dense
	scale            []float64
	// For each row: k(x, x), p(x), and r(x)² summed over the outputs.
	diagonal, distance, misfit []float64

	factor *linalg.Dense // with spare columns of zeros
	pivots []int
	places []int // of each pivot in the pursuit's order
	// projection holds, for each output, f in the basis.
	projection [][]float64
}

const (
	// spanned is the share of k(x, x) below which p(x) would lose a coefficient half of its digits.
	spanned = 1e-8
	// fitted is the misfit that is put down to rounding.
	fitted = 1e-20
)

// start takes the block's part of the expansion's values and of its kernel's diagonal.
func (b *block) start(e *model.Expansion, values, diagonal []float64) {
	n := len(b.rows)
	b.kernel, b.set = e.Kernel, e.Rows.Subset(b.rows)
	b.values, b.factor, b.projection = linalg.NewDense(n, len(b.outputs)), linalg.NewDense(n, linalg.Lanes), make([][]float64, len(b.outputs))
	column := make([]float64, n)
	for o, output := range b.outputs {
		for i, row := range b.rows {
			column[i] = values[row*e.Outputs()+output]
		}
		b.scale = append(b.scale, floats.Norm(column, 2)/math.Sqrt(float64(n)))
		for i, value := range column {
			if value != 0 {
				b.values.Set(i, o, value/b.scale[o])
			}
		}
	}
	for _, row := range b.rows {
		b.diagonal = append(b.diagonal, diagonal[row])
	}
	b.residual, b.distance, b.misfit = linalg.Clone(b.values), slices.Clone(b.diagonal), b.values.RowDots(b.values)
}

func (b *block) isSpanned(i int, distance float64) bool {
	return !(distance > spanned*math.Abs(b.diagonal[i]))
}

// isIndefinite reports a squared distance that is further below 0 than rounding takes one.
func (b *block) isIndefinite() bool {
	const rounding = 1e-4
	return slices.Min(b.distance) < -rounding*floats.Norm(b.diagonal, math.Inf(1))
}

func (b *block) gain(i int, misfit, distance float64) float64 {
	if b.isSpanned(i, distance) || !(misfit > fitted) {
		return 0
	}
	return misfit / distance
}

// basis returns the columns of the factor that are in use.
func (b *block) basis() *linalg.Dense { return b.factor.Slice(0, len(b.rows), 0, len(b.pivots)) }

// reserve makes room for so many pivots.
func (b *block) reserve(pivots int) {
	if _, room := b.factor.Dims(); pivots > room {
		old := b.basis()
		b.factor = linalg.NewDense(len(b.rows), (pivots/linalg.Lanes+1)*linalg.Lanes)
		b.basis().Copy(old)
	}
}

// unexplained returns the kernel between some rows, whose part of the factor is given, and the columns, less what the pivots explain.
func (b *block) unexplained(ctx context.Context, rows *data.Set, factor *linalg.Dense, columns []int) (*linalg.Dense, error) {
	basis, err := gram.NewBasis(b.kernel, b.set.Subset(columns))
	if err != nil {
		return nil, err
	}
	out := linalg.NewDense(rows.Len(), len(columns))
	if err := basis.Cross(ctx, out, rows); err != nil || len(b.pivots) == 0 {
		return out, err
	}
	return out, out.AddProduct(ctx, -1, factor, b.basis().Gather(columns).T())
}

// add makes pivots of some rows, which have the given places in the pursuit's order.
func (b *block) add(ctx context.Context, pivots, places []int) error {
	columns, err := b.unexplained(ctx, b.set, b.basis(), pivots)
	if err != nil {
		return err
	}
	corner := linalg.NewSymmetric(len(pivots))
	for j, pivot := range pivots {
		for k := range j + 1 {
			corner.Set(j, k, columns.At(pivot, k))
		}
	}
	root, err := corner.Cholesky(ctx)
	if err != nil {
		return gram.ExplainPivot(err, b.set.Subset(pivots))
	}
	weights := linalg.Clone(b.residual.Gather(pivots).T())
	for _, m := range []*linalg.Dense{columns, weights} {
		if err := root.ForwardRows(ctx, m); err != nil {
			return err
		}
	}
	if err := b.residual.AddProduct(ctx, -1, columns, weights.T()); err != nil {
		return err
	}
	b.reserve(len(b.pivots) + len(pivots))
	for p := range columns.Panels() {
		copy(b.factor.Panel(p)[len(b.pivots)*linalg.Lanes:], columns.Panel(p)[:len(pivots)*linalg.Lanes])
	}
	for o := range b.projection {
		b.projection[o] = append(b.projection[o], weights.Row(o)...)
	}
	floats.Sub(b.distance, columns.RowDots(columns))
	b.pivots, b.places, b.misfit = append(b.pivots, pivots...), append(b.places, places...), b.residual.RowDots(b.residual)
	return nil
}

// caution is λ over the mean of k(x, x). On usps, letter, adult and kin40k at a quarter of
// their size, all from 0.001 to 0.1 did alike, and the plain projection (λ = ∞) changed more labels.
const caution = 0.01

// solve sets the block's outputs to their coefficients on kept, the sorted first terms of the order. They minimise
// Σ (f(xᵢ) − g(xᵢ))² + λ‖f − g‖² over the support rows, which for a classifier lie where labels are decided.
func (b *block) solve(ctx context.Context, terms int, kept []int, outputs []data.Vector) error {
	rank, _ := slices.BinarySearch(b.places, terms)
	if rank == 0 {
		return nil
	}
	// A slice of the factor must end with a tile, so the columns from rank on are computed and dropped.
	width := min(len(b.pivots), (rank+linalg.Lanes-1)/linalg.Lanes*linalg.Lanes)
	features, normal := b.factor.Slice(0, len(b.rows), 0, width), linalg.NewSymmetric(width)
	if err := normal.AddProduct(ctx, 1, features.T(), features); err != nil {
		return err
	}
	order := data.Positions[int](0, rank)
	normal, err := normal.Square(ctx, order)
	if err != nil {
		return err
	}
	lambda := caution * floats.Norm(b.diagonal, 1) / float64(len(b.rows))
	normal.Shift(lambda)
	solver, err := normal.Cholesky(ctx)
	if err != nil {
		return err
	}
	root := (&linalg.Incomplete{Factor: features, Pivots: b.pivots[:width]}).Root()
	slices.SortFunc(order, func(j, k int) int { return b.pivots[j] - b.pivots[k] })
	values := linalg.Clone(b.values.T())
	for o, output := range b.outputs {
		right := floats.AddScaledTo(make([]float64, rank), features.VecMul(values.Row(o))[:rank], lambda, b.projection[o][:rank])
		coefficients := root.Backward(append(solver.Solve(right), make([]float64, width-rank)...))
		for _, k := range order {
			column, _ := slices.BinarySearch(kept, b.rows[b.pivots[k]])
			v := &outputs[output]
			v.Index, v.Values = append(v.Index, int32(column)), append(v.Values, coefficients[k]*b.scale[o])
		}
	}
	return ctx.Err()
}
