package gp

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
)

// leastBlock is the number of rows from which products and solves run at full speed.
const leastBlock = 512

// blockRows returns the number of rows that go through a matrix of some width together: about 4 MB of them.
func blockRows(width int) int { return min(max((1<<19)/width&^(linalg.Lanes-1), leastBlock), 4096) }

// A block is room for some rows of a matrix that is never held whole.
type block struct{ room, transposed *linalg.Dense }

// of returns a matrix of arbitrary values. It keeps its memory while its shape stays the same.
func (b *block) of(rows, columns int) *linalg.Dense { return reshape(&b.room, rows, columns) }

func reshape(m **linalg.Dense, rows, columns int) *linalg.Dense {
	if *m != nil {
		if r, c := (*m).Dims(); r == rows && c == columns {
			return *m
		}
	}
	*m = linalg.NewDense(rows, columns)
	return *m
}

// addSquare adds Φᵀ·diag(weights)·Φ to sum. No weight is negative.
func (b *block) addSquare(ctx context.Context, sum *linalg.Symmetric, phi *linalg.Dense, weights []float64) error {
	rows, columns := phi.Dims()
	roots := make([]float64, rows)
	for i, w := range weights {
		roots[i] = math.Sqrt(w)
	}
	t := reshape(&b.transposed, columns, rows)
	t.Copy(phi.T())
	t.Scale(nil, roots)
	return sum.AddProduct(ctx, 1, t, t.T())
}

// eachBlock visits the rows of d in order, in blocks that suit a matrix of some width.
func eachBlock(ctx context.Context, stage string, d *data.Set, width int, visit func(first int, rows *data.Set) error) error {
	for first, step := 0, blockRows(width); first < d.Len(); first += step {
		job.Progress(ctx, stage, float64(first)/float64(d.Len()))
		if err := visit(first, d.Slice(first, min(d.Len(), first+step))); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// column returns x as a matrix of one column.
func column(x []float64) *linalg.Dense {
	m := linalg.NewDense(len(x), 1)
	for i, v := range x {
		m.Set(i, 0, v)
	}
	return m
}

// addScaled adds weight·other to m.
func addScaled(m, other *linalg.Dense, weight float64) {
	for p := range m.Panels() {
		simd.AddScaled(m.Panel(p), other.Panel(p), weight)
	}
}
