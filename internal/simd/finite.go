// Package simd holds the innermost loops.
package simd

// Finite reports whether x is free of NaN and infinity.
func Finite(x []float64) bool {
	sum := 0.0
	for _, v := range x {
		sum += v * 0
	}
	return sum == 0
}
