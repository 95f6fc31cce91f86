package gram

import (
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// An identity store serves the white kernel. It knows a row by its position
// among those that were first encoded. Any row that is encoded later is new.
type identity[T simd.Float] struct {
	positions []int32 // −1 for a new row
}

func encodeIdentity[T simd.Float](d *data.Set) *encoded[T] {
	return &encoded[T]{&identity[T]{data.Positions[int32](0, d.Len())}, d, func(kernel.Kernel) noise { return noise{size: 1} }}
}

func (s *identity[T]) Encode(into store[T], d *data.Set) store[T] {
	e := reuse[identity[T]](into)
	e.positions = simd.Grow(e.positions, d.Len())
	for i := range e.positions {
		e.positions[i] = -1
	}
	return e
}

func (s *identity[T]) Fits(int) bool { return true }

func (s *identity[T]) Cost() float64 { return 2 }

func (s *identity[T]) Gather(into store[T], rows []int32) store[T] {
	g := reuse[identity[T]](into)
	g.positions = take(g.positions, s.positions, rows)
	return g
}

func (s *identity[T]) Load(p *panel[T], rows []int32) { p.rows = take(p.rows, s.positions, rows) }

func (s *identity[T]) Fill(block []T, p *panel[T], from int) {
	clear(block)
	lowest, highest := p.rows[0], p.rows[0]
	for _, i := range p.rows {
		lowest, highest = min(lowest, i), max(highest, i)
	}
	for r, j := range s.positions[from:][:len(block)/simd.Lanes[T]()] {
		if j < max(0, lowest) || j > highest {
			continue
		}
		for lane, i := range p.rows {
			if i == j {
				simd.Line(block, r)[lane] = 1
			}
		}
	}
}
