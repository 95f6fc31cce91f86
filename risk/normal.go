package risk

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
)

// longPass is the number of operations from which forming a matrix takes a second, and reports its progress.
const longPass = 1e11

// normal returns Xᵀ·H·X, which has a row for each parameter of each coupled output. It is made definite where only the coupling makes it singular.
//
// A coupled H is diag(root²) − z·zᵀ in each row, where z = root·q. Its blocks off the diagonal come from z alone, and decide the others.
func (d design) normal(ctx context.Context, h *curvature) (*linalg.Symmetric, error) {
	size, outputs, z := d.parameters(), h.outputs(), h.root
	if h.q != nil {
		z = h.rooted(h.q)
	}
	normal := linalg.NewSymmetric(size * outputs)
	err := d.eachRange(ctx, func(from, to int, row func([]float64, int)) error {
		if float64(d.rows)*math.Pow(float64(size*outputs), 2) > longPass {
			job.Progress(ctx, "forming the equations", float64(from)/float64(d.rows))
		}
		return normal.AddSquares(ctx, to-from, func(k int, x []float64) {
			row(x[:size], from+k)
			for c := 1; c < outputs; c++ {
				simd.AddScaled(x[c*size:], x[:size], z[c*d.rows+from+k])
			}
			if scale := z[from+k]; scale != 1 {
				floats.Scale(scale, x[:size])
			}
		})
	})
	if h.q != nil {
		balanceBlocks(normal, size, outputs)
		holdCommonShift(normal, size, outputs)
	}
	return normal, err
}

// balanceBlocks negates the blocks off the diagonal, and sets each on it to minus the sum of the others in its row,
// since the rows of H sum to 0. The difference of root² and z² would cancel where a class is nearly sure.
func balanceBlocks(normal *linalg.Symmetric, size, outputs int) {
	sums := make([]float64, outputs)
	for j := range size {
		for i := range size {
			clear(sums)
			for c := range outputs {
				for other := range c {
					entry := normal.At(c*size+i, other*size+j)
					normal.Set(c*size+i, other*size+j, -entry)
					sums[c], sums[other] = sums[c]+entry, sums[other]+entry
				}
			}
			for c, sum := range sums {
				normal.Set(c*size+i, c*size+j, sum)
			}
		}
	}
}

// holdCommonShift makes a normal matrix definite in the directions that a softmax ignores: adding
// the same to a parameter of every output. No step goes that way, so this changes none.
func holdCommonShift(normal *linalg.Symmetric, size, outputs int) {
	diagonal := normal.Diagonal()
	for j := range size {
		stiffness := 0.0
		for c := range outputs {
			stiffness += diagonal[c*size+j] / float64(outputs*outputs)
		}
		for c := range outputs {
			for other := range c + 1 {
				normal.Set(c*size+j, other*size+j, normal.At(c*size+j, other*size+j)+stiffness)
			}
		}
	}
}

// normalDiagonal returns the diagonal of Xᵀ·H·X.
func (d design) normalDiagonal(ctx context.Context, h *curvature) ([]float64, error) {
	weights, size := h.diagonal(), d.parameters()
	sums := make([]float64, h.outputs()*size)
	if c, ok := d.features.(columns); ok && c.x.IsSparse() {
		return sums, par.Try(h.outputs(), func(k int) error {
			sum := sums[k*size:][:size]
			for i, w := range weights[k*d.rows:][:d.rows] {
				row := c.x.Row(i)
				for at, j := range row.Index {
					sum[j] += w * row.Values[at] * row.Values[at]
				}
				if d.intercept {
					sum[size-1] += w
				}
			}
			return ctx.Err()
		})
	}
	return sums, d.eachRange(ctx, func(from, to int, row func([]float64, int)) error {
		const stretch = 64
		linalg.AddSum(sums, (to-from+stretch-1)/stretch, par.Grain(stretch*len(sums)), func(s int, sums []float64) {
			x := make([]float64, size)
			for i := from + s*stretch; i < min(to, from+(s+1)*stretch); i++ {
				clear(x)
				row(x, i)
				multiply(x, x)
				for k := range h.outputs() {
					simd.AddScaled(sums[k*size:], x, weights[k*d.rows+i])
				}
			}
		})
		return ctx.Err()
	})
}
