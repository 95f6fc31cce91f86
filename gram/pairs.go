package gram

import (
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// A pairs store holds rows as they are, and calls a function for each entry.
// It serves users' own kernels, and rows that no other encoding can hold.
type pairs[T simd.Float] struct {
	statistic kernel.Kernel
	rows      []data.Row
}

// formOf returns a kernel's form. One that is no formula is its own statistic.
func formOf(k kernel.Kernel) kernel.Form {
	if f, ok := k.(kernel.Formula); ok {
		return f.Form()
	}
	return kernel.Form{}
}

func encodePairs[T simd.Float](k kernel.Kernel, d *data.Set) *encoded[T] {
	if isComposite(k) {
		return encodeComposite(k, d, encodeSourcePairs[T])
	}
	if f, ok := k.(kernel.Formula); ok {
		k = kernel.Form{Of: f.Form().Of}
	}
	s := reuse[pairs[T]]((&pairs[T]{statistic: k}).Encode(nil, d))
	noiseOf := func(k kernel.Kernel) noise {
		size := 0.0
		for i := 0; i < len(s.rows); i += 1 + len(s.rows)/256 {
			size = max(size, math.Abs(k.Eval(s.rows[i], s.rows[i])))
		}
		return noise{rounding[T]() * size, rounding[T]() * size, size}
	}
	e := &encoded[T]{s, d, noiseOf}
	if simd.Size[T]() == 4 && !(worstNoise(e, []kernel.Kernel{k}) <= usableNoise[T]()) {
		return nil
	}
	return e
}

func (s *pairs[T]) Encode(into store[T], d *data.Set) store[T] {
	e := reuse[pairs[T]](into)
	e.statistic, e.rows = s.statistic, e.rows[:0]
	for i := range d.Len() {
		e.rows = append(e.rows, d.Row(i))
	}
	return e
}

func (s *pairs[T]) Fits(int) bool { return true }

// Cost takes a call for 30 ns, and a precomputed entry, which is a load from anywhere in memory, for 2 ns.
func (s *pairs[T]) Cost() float64 {
	if _, stored := s.statistic.(kernel.Precomputed); stored {
		return worthCaching
	}
	return 4000
}

func (s *pairs[T]) pick(dst []data.Row, rows []int32) []data.Row {
	dst = dst[:0]
	for _, i := range rows {
		dst = append(dst, s.rows[i])
	}
	return dst
}

func (s *pairs[T]) Gather(into store[T], rows []int32) store[T] {
	g := reuse[pairs[T]](into)
	g.statistic, g.rows = s.statistic, s.pick(g.rows, rows)
	return g
}

func (s *pairs[T]) Load(p *panel[T], rows []int32) { p.pairs = s.pick(p.pairs, rows) }

func (s *pairs[T]) Fill(block []T, p *panel[T], from int) {
	lanes := simd.Lanes[T]()
	right := s.rows[from : from+len(block)/lanes]
	var ids []int32
	if _, stored := s.statistic.(kernel.Precomputed); stored {
		p.rows = p.rows[:0]
		for r := range right {
			p.rows = append(p.rows, int32(right[r].ID))
		}
		ids = p.rows
	}
	clear(block)
	for lane := range p.pairs {
		if x := &p.pairs[lane]; ids != nil && x.Index == nil {
			lookUp(block[lane:], x.Values, ids)
			continue
		}
		for r := range right {
			block[r*lanes+lane] = T(s.statistic.Eval(p.pairs[lane], right[r]))
		}
	}
}

// lookUp sets the first lane of each line to a precomputed row's value for one of the right rows.
func lookUp[T simd.Float](lines []T, values []float64, ids []int32) {
	lanes := simd.Lanes[T]()
	for r, id := range ids {
		if uint(id) < uint(len(values)) {
			lines[r*lanes] = T(values[id])
		}
	}
}
