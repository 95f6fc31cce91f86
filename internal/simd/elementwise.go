package simd

import (
	"math"
	"sync"
)

var spareLines = sync.Pool{New: func() any { return new(Make[float64](Lanes[float64]())) }}

// elementwise has f change x in whole lines. The last values are padded to one, so that every value takes the same path, wherever it stands.
func elementwise(x []float64, f func(dst, src []float64)) {
	n := len(x) - len(x)%Lanes[float64]()
	if f(x[:n], x[:n]); n == len(x) {
		return
	}
	line, _ := spareLines.Get().(*[]float64)
	defer spareLines.Put(line)
	clear((*line)[copy(*line, x[n:]):])
	f(*line, *line)
	copy(x[n:], *line)
}

// Exp replaces each value, which is not NaN, by its exponential, with the limits of [Routines.Exp2].
func Exp(x []float64) {
	elementwise(x, func(dst, src []float64) { current.double.Exp2(dst, src, math.Log2E) })
}

// Tanh replaces each value, which is not NaN, by its hyperbolic tangent, to within rounding of 1.
func Tanh(x []float64) { elementwise(x, current.double.Tanh) }

// Asinh replaces each value by its inverse hyperbolic sine. It is not finite beyond ±10³⁰⁷.
func Asinh(x []float64) { elementwise(x, current.double.Asinh) }

// Tanh sets dst to 1 − 2/(exp(2·src) + 1).
func (r *Routines[T]) Tanh(dst, src []T) {
	r.Exp2(dst, src, 2*math.Log2E)
	r.Reciprocal(dst, dst, 1)
	r.Affine(dst, dst, -2, 1)
}
