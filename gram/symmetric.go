package gram

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

// MulVec returns K·x over all rows, computing only half of K. It uses float32
// where the error in an entry of the result is estimated to be below tolerance.
func (m *Matrix) MulVec(ctx context.Context, x []float64, tolerance float64) ([]float64, error) {
	if m.linear != nil {
		all, y := data.Positions[int32](0, len(x)), make([]float64, len(x))
		return y, m.Double().AddProduct(ctx, y, all, all, x)
	}
	peak := floats.Norm(x, math.Inf(1))
	if m.single != nil && peak < largest[float32]() && peak > 1/largest[float32]() && m.single.Noise(math.Sqrt(simd.Dot(x, x)), peak) < tolerance {
		return m.single.mulVec(ctx, x)
	}
	return m.Double().mulVec(ctx, x)
}

// mulVec sums each block below the diagonal twice: along its lines and across them.
func (o *Operator[T]) mulVec(ctx context.Context, x []float64) ([]float64, error) {
	n, lanes := len(x), simd.Lanes[T]()
	if o.offloads(n*n/2, 24*n) {
		all, y := data.Positions[int32](0, n), make([]float64, n)
		return y, o.remote.addProduct(ctx, y, all, all, x)
	}
	padded := simd.RoundUp(n, lanes)
	weights := append(narrow[T](nil, x), make([]T, padded-n)...)
	y := linalg.Sum(padded/lanes, 1, padded, func(k int, y []float64) {
		s, first := borrow[T](), padded-(k+1)*lanes // the longest first
		defer s.release()
		end := min(n, first+lanes)
		o.rows.Load(&s.panel, data.Positions[int32](first, end))
		for from := 0; from < end && ctx.Err() == nil; from += blockLines {
			block := s.next(o.rows, from, end)
			o.mapping.apply(block, s.spare)
			simd.For[T]().Sum(y[first:], block, everyLine, weights[from:min(end, from+blockLines)])
			across := s.spare[:max(0, min(first-from, blockLines))]
			clear(across)
			simd.LineDots(across, block, weights[first:first+lanes])
			for r, sum := range across {
				y[from+r] += float64(sum)
			}
		}
	})
	return y[:n], ctx.Err()
}
