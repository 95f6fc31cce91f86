package risk

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/kernel"
)

// features is a matrix Φ with a row per training row, where Φ·Φᵀ is the kernel matrix or near it.
type features interface {
	width() int
	// stored returns the number of entries that a product reads.
	stored() int
	// apply and adjoint multiply several vectors, which lie one after another, by Φ and by Φᵀ.
	apply(ctx context.Context, w []float64) ([]float64, error)
	adjoint(ctx context.Context, v []float64) ([]float64, error)
	// fill sets out to the rows from first on, which is a multiple of linalg.Lanes.
	fill(ctx context.Context, out *linalg.Dense, first int) error
	// terms writes the functions w·φ(x) as sums of kernel values, without biases.
	terms(w []float64) terms
}

// terms are the functions Σ coefficient·k(x, row) + bias, with the coefficients of one output after another.
type terms struct {
	// rows is nil where the coefficients are the weights of the linear kernel.
	rows               *data.Set
	coefficients, bias []float64
}

// columns are the features of the linear kernel.
type columns struct{ x *data.Matrix }

func (c columns) width() int              { return c.x.Width() }
func (c columns) stored() int             { return c.x.Stored() }
func (c columns) terms(w []float64) terms { return terms{coefficients: w} }

func (c columns) apply(ctx context.Context, w []float64) ([]float64, error) {
	n, width := c.x.Len(), c.width()
	outputs := len(w) / width
	scores := make([]float64, outputs*n)
	par.Ranges(n, par.Grain(c.stored()/n*outputs), func(from, to int) {
		for k := range outputs {
			for i := from; i < to; i++ {
				scores[k*n+i] = c.x.RowDot(i, w[k*width:][:width])
			}
		}
	})
	return scores, ctx.Err()
}

func (c columns) adjoint(ctx context.Context, v []float64) ([]float64, error) {
	return c.sumRows(len(v)/c.x.Len(), func(row data.Vector, at int, sum []float64) { row.AddTo(sum, v[at]) }), ctx.Err()
}

// sumRows returns a sum for each output, to which add is to add each row. at is the place of that output and row in a vector.
func (c columns) sumRows(outputs int, add func(row data.Vector, at int, sum []float64)) []float64 {
	n, width := c.x.Len(), c.width()
	perRow := 1 + c.stored()/n
	// A task has a sum of its own, so it must add several times as many values as that holds.
	band, sums := par.Grain(perRow), make([][]float64, outputs)
	grain := 1 + 8*width/(band*perRow)
	addBand := func(b, k int, sum []float64) {
		for i := b * band; i < min(n, (b+1)*band); i++ {
			add(c.x.Row(i), k*n+i, sum)
		}
	}
	if !c.x.IsSparse() { // a band of rows stays in the cache for all outputs
		return linalg.Sum((n+band-1)/band, grain, outputs*width, func(b int, sum []float64) {
			for k := range outputs {
				addBand(b, k, sum[k*width:])
			}
		})
	}
	par.For(outputs, func(k int) {
		sums[k] = linalg.Sum((n+band-1)/band, grain, width, func(b int, sum []float64) { addBand(b, k, sum) })
	})
	return slices.Concat(sums...)
}

func (c columns) fill(ctx context.Context, out *linalg.Dense, first int) error {
	rows, _ := out.Dims()
	par.Ranges(out.Panels(), par.Grain(c.width()*linalg.Lanes), func(from, to int) {
		for p := from; p < to; p++ {
			panel := out.Panel(p)
			clear(panel)
			for lane := range min(linalg.Lanes, rows-p*linalg.Lanes) {
				row := c.x.Row(first + p*linalg.Lanes + lane)
				for k, x := range row.Values {
					panel[row.Column(k)*linalg.Lanes+lane] = x
				}
			}
		}
	})
	return ctx.Err()
}

// transposed are dense columns with a copy in panels, on which short rows and many outputs are multiplied several times as fast.
type transposed struct {
	columns
	copied *linalg.Tall
}

// short is the most values in a row whose panel stays in the first-level cache.
const short = 64

// forProducts returns the form of the columns that is fastest for so many outputs, within some bytes.
func (c columns) forProducts(outputs int, budget int64) features {
	const many = 4
	if c.x.IsSparse() || c.width() == 0 || (c.width() > short && outputs < many) || 16*int64(c.stored()) > budget {
		return c
	}
	return transposed{c, linalg.NewTall(c.x.Len(), c.width(), func(i int) []float64 { return c.x.Row(i).Values })}
}

func (t transposed) apply(ctx context.Context, w []float64) ([]float64, error) {
	scores := make([]float64, len(w)/t.width()*t.x.Len())
	t.copied.MulVecs(scores, w)
	return scores, ctx.Err()
}

func (t transposed) adjoint(ctx context.Context, v []float64) ([]float64, error) {
	return t.copied.VecMuls(v), ctx.Err()
}

func (t transposed) fill(ctx context.Context, out *linalg.Dense, first int) error {
	for p := range out.Panels() {
		clear(out.Panel(p)[copy(out.Panel(p), t.copied.Panel(first/linalg.Lanes+p)):])
	}
	return ctx.Err()
}

// landmarks are Nyström's features, computed whenever they are needed. Their products are fused sums.
type landmarks struct {
	*gram.Nystrom
	kernel kernel.Kernel
	rows   *data.Set
}

func (l landmarks) width() int  { return l.Landmarks.Len() }
func (l landmarks) stored() int { return l.width() * l.rows.Len() }

func (l landmarks) terms(w []float64) terms {
	return terms{rows: l.Landmarks, coefficients: mapChunks(w, l.width(), l.Root.Backward)}
}

func (l landmarks) apply(ctx context.Context, w []float64) ([]float64, error) {
	return kernelSums(ctx, l.kernel, l.Landmarks, l.terms(w).coefficients, l.rows, 0)
}

func (l landmarks) adjoint(ctx context.Context, v []float64) ([]float64, error) {
	sums, err := kernelSums(ctx, l.kernel, l.rows, v, l.Landmarks, 0)
	return mapChunks(sums, l.width(), l.Root.Forward), err
}

func (l landmarks) fill(ctx context.Context, out *linalg.Dense, first int) error {
	rows, _ := out.Dims()
	return l.Features(ctx, out, l.rows.Slice(first, first+rows))
}

// factored are Nyström's features, held in memory.
type factored struct {
	landmarks
	factor *linalg.Dense
}

func (f factored) apply(ctx context.Context, w []float64) ([]float64, error) {
	rows, _ := f.factor.Dims()
	scores := make([]float64, len(w)/f.width()*rows)
	f.factor.Tall().MulVecs(scores, w)
	return scores, ctx.Err()
}

func (f factored) adjoint(ctx context.Context, v []float64) ([]float64, error) {
	if f.width() <= short {
		return f.factor.Tall().VecMuls(v), ctx.Err()
	}
	return linalg.MulVecs(ctx, f.factor.T(), v)
}

func (f factored) fill(ctx context.Context, out *linalg.Dense, first int) error {
	rows, _ := out.Dims()
	out.Copy(f.factor.Slice(first, first+rows, 0, f.width()))
	return ctx.Err()
}

// kernelSums returns Σ coefficient·k(x, row) for each set of coefficients and each row x of at, within tolerance.
func kernelSums(ctx context.Context, k kernel.Kernel, rows *data.Set, coefficients []float64, at *data.Set, tolerance float64) ([]float64, error) {
	outputs, n := len(coefficients)/rows.Len(), at.Len()
	matrix, err := data.NewDense(outputs, rows.Len(), coefficients)
	if err != nil {
		return nil, err
	}
	sums, err := gram.NewSums(k, rows, matrix, tolerance)
	if err != nil {
		return nil, err
	}
	values := make([]float64, outputs*n)
	return values, sums.Each(ctx, at, func(b gram.Batch) {
		for output := range outputs {
			for r, sum := range b.Output(output) {
				values[output*n+b.Rows[r]] = sum
			}
		}
	})
}

// mapChunks joins the results of f on each size values of x.
func mapChunks(x []float64, size int, f func([]float64) []float64) (joined []float64) {
	for chunk := range slices.Chunk(x, size) {
		joined = append(joined, f(chunk)...)
	}
	return joined
}
