package gram

import (
	"sync"

	"github.com/kernfit/kernfit/internal/simd"
)

// blockLines is the number of right rows in a block: 24 KB, to stay in the first-level cache.
const blockLines = 96

// scratch is the working memory of one task.
type scratch[T simd.Float] struct {
	panel[T]
	block, spare   []T
	sums, extra    []float64
	weights, spill []T
	segments       [][]T
	picks          []uint64
	rows           store[T]
	strips         [][]T
}

var scratches [2]sync.Pool // for float32 and float64

func borrow[T simd.Float]() *scratch[T] {
	if s, ok := scratches[simd.Size[T]()/8].Get().(*scratch[T]); ok {
		return s
	}
	size := blockLines * simd.Lanes[T]()
	return &scratch[T]{block: simd.Make[T](size), spare: simd.Make[T](size)}
}

func (s *scratch[T]) release() { scratches[simd.Size[T]()/8].Put(s) }

// zeroSums returns n sums at zero.
func (s *scratch[T]) zeroSums(n int) []float64 {
	s.sums = simd.Grow(s.sums, n)
	clear(s.sums)
	return s.sums
}

// next fills the block with the statistic between the panel and the right rows
// that start at from, of which there are n in all.
func (s *scratch[T]) next(right filler[T], from, n int) []T {
	block := s.block[:min(blockLines, n-from)*simd.Lanes[T]()]
	right.Fill(block, &s.panel, from)
	return block
}

// transpose returns, in spare, a line for each lane of a block that has at most as many lines as lanes.
// Where it has fewer, the lanes left over are 0.
func (s *scratch[T]) transpose(block []T) []T {
	lanes := simd.Lanes[T]()
	clear(block[len(block) : lanes*lanes])
	simd.For[T]().Pack(s.spare, block[:lanes*lanes], everyLine[:lanes], lanes, 0)
	return s.spare[:lanes*lanes]
}

// narrow sets dst to values, rounded to T.
func narrow[T simd.Float](dst []T, values []float64) []T {
	dst = simd.Grow(dst, len(values))
	for k, v := range values {
		dst[k] = T(v)
	}
	return dst
}
