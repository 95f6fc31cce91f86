package simd

import "math"

// rowRoutines work on rows of float64. The vector forms take multiples of
// eight values, and the functions below give the rest to the plain forms.
type rowRoutines struct {
	zeroIfFinite func(x []float64) float64
	quantize     func(dst []int16, x []float64, origin, scale, low, high float64) (miss, norm, total float64)
	dot          func(x, y []float64) float64
	addScaled    func(dst, x []float64, weight float64)
	reflect      func(row, v, w, u, image []float64, byV, byW, byU float64) float64
}

var plainRows = rowRoutines{zeroIfFinite, quantize, dot, accumulate[float64], reflectRow}

// Finite reports whether x is free of NaN and infinity.
func Finite(x []float64) bool {
	n := len(x) &^ 7
	return (n == 0 || current.rows.zeroIfFinite(x[:n]) == 0) && zeroIfFinite(x[n:]) == 0
}

func zeroIfFinite(x []float64) (sum float64) {
	for _, v := range x {
		sum += v * 0
	}
	return sum
}

// Center sets dst to x − origin, and returns the squared norm of the rounded result.
func (r *Routines[T]) Center(dst []T, x, origin []float64) (norm float64) {
	n := len(x) &^ 7
	return r.center(dst[:n], x[:n], origin[:n]) + center(dst[n:], x[n:], origin[n:])
}

func center[T Float](dst []T, x, origin []float64) (norm float64) {
	for j, v := range x {
		dst[j] = T(v - origin[j])
		norm += float64(dst[j]) * float64(dst[j])
	}
	return norm
}

// Quantize sets dst to the whole numbers from low to high that are nearest to
// (x − origin)·scale. It returns the largest distance that it moved a value,
// and the squared norm and the sum of the result.
func Quantize(dst []int16, x []float64, origin, scale, low, high float64) (miss, norm, total float64) {
	n := len(x) &^ 7
	miss, norm, total = current.rows.quantize(dst[:n], x[:n], origin, scale, low, high)
	m, s, t := quantize(dst[n:], x[n:], origin, scale, low, high)
	return max(miss, m), norm + s, total + t
}

func quantize(dst []int16, x []float64, origin, scale, low, high float64) (miss, norm, total float64) {
	for j, v := range x {
		v = (v - origin) * scale
		whole := min(max(math.RoundToEven(v), low), high)
		dst[j], miss, norm, total = int16(whole), max(miss, math.Abs(v-whole)), norm+whole*whole, total+whole
	}
	return miss, norm, total
}

// Dot returns the inner product of x with the start of y.
func Dot(x, y []float64) float64 {
	n := len(x) &^ 7
	if n == 0 {
		return dot(x, y)
	}
	return current.rows.dot(x[:n], y[:n]) + dot(x[n:], y[n:])
}

func dot(x, y []float64) (sum float64) {
	y = y[:len(x)]
	for j, v := range x {
		sum += v * y[j]
	}
	return sum
}

// AddScaled adds weight·x to the start of dst.
func AddScaled(dst, x []float64, weight float64) {
	n := len(x) &^ 7
	if n > 0 {
		current.rows.addScaled(dst[:n], x[:n], weight)
	}
	accumulate(dst[n:], x[n:], weight)
}

// ReflectRow takes byV·w + byW·v off row, adds byU·row to image, and returns row·u. The row has a multiple of eight values.
func ReflectRow(row, v, w, u, image []float64, byV, byW, byU float64) float64 {
	return current.rows.reflect(row, v[:len(row)], w[:len(row)], u[:len(row)], image[:len(row)], byV, byW, byU)
}

func reflectRow(row, v, w, u, image []float64, byV, byW, byU float64) (sum float64) {
	for j := range row {
		row[j] -= byV*w[j] + byW*v[j]
		image[j] += byU * row[j]
		sum += row[j] * u[j]
	}
	return sum
}
