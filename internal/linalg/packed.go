package linalg

import (
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// Packed returns the lower triangle, one row after another.
func (s *Symmetric) Packed() []float64 {
	n, _ := s.Dims()
	packed := simd.Make[float64](n * (n + 1) / 2)
	s.eachLower(func(i, j, k int) { packed[k] = s.At(i, j) })
	return packed
}

// SetPacked is the reverse of [Symmetric.Packed].
func (s *Symmetric) SetPacked(packed []float64) {
	s.eachLower(func(i, j, k int) { s.Set(i, j, packed[k]) })
}

// eachLower visits the entries of the lower triangle, with the place that each has when packed.
func (s *Symmetric) eachLower(visit func(i, j, k int)) {
	n, _ := s.Dims()
	par.Ranges(n, Lanes, func(from, to int) {
		for i := from; i < to; i++ {
			for j := range i + 1 {
				visit(i, j, i*(i+1)/2+j)
			}
		}
	})
}
