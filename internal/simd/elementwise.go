package simd

import (
	"math"
	"sync"
)

// pieceValues is the number of values that go through a function at once, within the first-level cache.
const pieceValues = 512

var pieces = sync.Pool{New: func() any { return new(Make[float64](3 * pieceValues)) }}

// elementwise has f change x, a piece at a time. It gets the piece, a copy of that which is padded to whole
// lines, and spare room for two more. Every value thus takes the same path, wherever it stands.
func elementwise(x []float64, f func(r *Routines[float64], piece, lines, spare []float64)) {
	memory, _ := pieces.Get().(*[]float64)
	defer pieces.Put(memory)
	for from := 0; from < len(x); from += pieceValues {
		piece := x[from:min(len(x), from+pieceValues)]
		lines := (*memory)[:RoundUp(len(piece), Lanes[float64]())]
		clear(lines[copy(lines, piece):])
		f(&current.double, piece, lines, (*memory)[pieceValues:])
	}
}

// Exp replaces each value, which is not NaN, by its exponential, with the limits of [Routines.Exp2].
func Exp(x []float64) {
	elementwise(x, func(r *Routines[float64], piece, lines, _ []float64) {
		r.Exp2(lines, lines, math.Log2E)
		copy(piece, lines)
	})
}

// Tanh replaces each value, which is not NaN, by its hyperbolic tangent, to within rounding of 1.
func Tanh(x []float64) {
	elementwise(x, func(r *Routines[float64], piece, lines, _ []float64) {
		r.Tanh(lines, lines)
		copy(piece, lines)
	})
}

// Tanh sets dst to 1 − 2/(exp(2·src) + 1).
func (r *Routines[T]) Tanh(dst, src []T) {
	r.Exp2(dst, src, 2*math.Log2E)
	r.Reciprocal(dst, dst, 1)
	r.Affine(dst, dst, -2, 1)
}

// Asinh replaces each value by its inverse hyperbolic sine: ±log(1 + |x| + x²/(1 + √(1 + x²))).
func Asinh(x []float64) {
	const squarable = 1e150
	elementwise(x, func(r *Routines[float64], piece, lines, spare []float64) {
		square, sum := spare[:len(lines)], spare[len(lines):][:len(lines)]
		for k, v := range lines {
			lines[k], square[k] = math.Abs(v), v*v
		}
		r.Affine(sum, square, 1, 1)
		r.Sqrt(sum, sum)
		r.Reciprocal(sum, sum, 1)
		r.Multiply(sum, square)
		r.Accumulate(sum, lines, 1)
		r.Log1p(sum, sum)
		for k, v := range piece {
			if piece[k] = math.Copysign(sum[k], v); !(lines[k] < squarable) {
				piece[k] = math.Asinh(v)
			}
		}
	})
}
