package gram

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// A store holds rows in the form that one routine takes. It can serve as
// either side of a block. The two sides must be stores of one encoding.
type store[T simd.Float] interface {
	// Encode writes the rows of d in this store's encoding, reusing into's memory where it can.
	Encode(into store[T], d *data.Set) store[T]
	// Fits reports whether the encoding could hold row i.
	Fits(i int) bool
	// Gather copies some rows, reusing into's memory where it can.
	Gather(into store[T], rows []int32) store[T]
	// Load puts at most a line's worth of rows into the lanes of p.
	Load(p *panel[T], rows []int32)
	filler[T]
	// Cost is roughly the time of one entry, in multiplications of a vector lane.
	Cost() float64
}

// A filler is the right side of blocks.
type filler[T simd.Float] interface {
	// Fill sets each line of block to the statistic between p's lanes and the next row, starting at from.
	Fill(block []T, p *panel[T], from int)
}

// rightSide returns some rows of s. It gathers them into spare, unless they lie side by side already.
func rightSide[T simd.Float](s store[T], spare *store[T], rows []int32) filler[T] {
	if len(rows) > 0 && consecutive(rows) {
		return stretch[T]{s, int(rows[0])}
	}
	*spare = s.Gather(*spare, rows)
	return *spare
}

func consecutive(rows []int32) bool {
	for k, i := range rows {
		if i != rows[0]+int32(k) {
			return false
		}
	}
	return true
}

// A stretch is the rows of a store from the first on.
type stretch[T simd.Float] struct {
	rows  store[T]
	first int
}

func (s stretch[T]) Fill(block []T, p *panel[T], from int) { s.rows.Fill(block, p, s.first+from) }

// A panel is the scratch memory that holds the left side of a block.
type panel[T simd.Float] struct {
	lines, bias []T
	rows        []int32
	sparse      sparsePanel[T]
	pairs       []data.Row
	matches     []T // of subsequences
	composite   compositePanel[T]
}

// An encoded set is a store with what is known of its accuracy.
type encoded[T simd.Float] struct {
	store[T]
	set *data.Set
	// noise estimates the error in an entry of a kernel's matrix.
	noise func(k kernel.Kernel) noise
}

// reuse returns into if it has type *S, and otherwise a new S.
func reuse[S any, T simd.Float](into store[T]) *S {
	if s, ok := any(into).(*S); ok {
		return s
	}
	return new(S)
}

// sparseCost is the time of one sparse entry, in dense columns.
const sparseCost = 6

// encodeSingle returns the fastest encoding, or nil if float32 cannot hold the
// rows or the kernels' values. The kernels are related.
func encodeSingle(kernels []kernel.Kernel, d *data.Set) *encoded[float32] {
	if e := encodeGrid(kernels, d); e != nil {
		return e
	}
	return encodeFloats[float32](kernels, d)
}

// encodeDouble returns an encoding whose error is near that of float64.
func encodeDouble(kernels []kernel.Kernel, d *data.Set) *encoded[float64] {
	if e := encodeFloats[float64](kernels, d); e != nil {
		return e
	}
	return encodePairs[float64](kernels[0], d)
}

// encodeFloats returns nil when precision T is too coarse or too narrow.
func encodeFloats[T simd.Float](kernels []kernel.Kernel, d *data.Set) *encoded[T] {
	if isComposite(kernels[0]) {
		return usable(encodeComposite(kernels[0], d, encodeSource[T]), kernels)
	}
	if k, ok := kernels[0].(kernel.Subsequence); ok {
		return encodeSubsequences[T](k, d)
	}
	formula, ok := kernels[0].(kernel.Formula)
	if !ok {
		return encodePairs[T](kernels[0], d)
	}
	of := formula.Form().Of
	var e *encoded[T]
	switch {
	case simd.Size[T]() == 4 && slices.ContainsFunc(kernels, hasPole):
	case of == kernel.ChiSquared:
		e = encodeChiSquared[T](d)
	case d.X.IsSparse() && sparseCost*d.X.Stored() < d.Len()*d.X.Width():
		e = encodeSparse[T](of, d)
	default:
		e = encodeDense[T](kernels, of, d)
	}
	return usable(e, kernels)
}

// hasPole reports whether a new row may magnify rounding without limit.
func hasPole(k kernel.Kernel) bool {
	_, pole := k.(kernel.InfPoly)
	return pole
}

// usable returns e, or nil where it is too noisy.
func usable[T simd.Float](e *encoded[T], kernels []kernel.Kernel) *encoded[T] {
	if e == nil || !(worstNoise(e, kernels) <= usableNoise[T]()) {
		return nil
	}
	return e
}

// worstNoise is the largest error in an entry of any of the kernels, relative to the size of its entries.
func worstNoise[T simd.Float](e *encoded[T], kernels []kernel.Kernel) (worst float64) {
	for _, k := range kernels {
		n := e.noise(k)
		if n.size > largest[T]() || n.size < 1/largest[T]() {
			return math.Inf(1)
		}
		worst = max(worst, n.worst/n.size)
	}
	return worst
}

// largest bounds squared norms and kernel values, leaving room to sum and square them.
func largest[T simd.Float]() float64 {
	if simd.Size[T]() == 4 {
		return 1e15
	}
	return 1e150
}

// usableNoise is the relative error beyond which an encoding is not worth trying.
func usableNoise[T simd.Float]() float64 {
	if simd.Size[T]() == 4 {
		return 1e-4
	}
	return 1e-7
}

// fitsAll reports whether the store holds each of its n rows.
func fitsAll[T simd.Float](s store[T], n int) bool {
	for i := range n {
		if !s.Fits(i) {
			return false
		}
	}
	return true
}

// sampleRows returns at most most rows of x, evenly spread.
func sampleRows(x *data.Matrix, most int) *data.Matrix { return x.Subset(data.Spaced(x.Len(), most)) }

// padded returns the rows in p's memory, with the last repeated to fill the lanes.
func (p *panel[T]) padded(rows []int32) []int32 {
	p.rows = append(slices.Grow(p.rows[:0], simd.Lanes[T]()), rows...)
	for len(p.rows) < simd.Lanes[T]() {
		p.rows = append(p.rows, rows[len(rows)-1])
	}
	return p.rows
}

// take sets dst to the values at the given positions.
func take[T simd.Word](dst, values []T, positions []int32) []T {
	dst = simd.Grow(dst, len(positions))
	for k, i := range positions {
		dst[k] = values[i]
	}
	return dst
}
