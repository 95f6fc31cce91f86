package gram

import (
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// Pixels, counts, indicators and rounded measurements lie on a grid: each value
// is low + k·step for a small whole k. Their distances are then exact in
// integers, of which one instruction takes 2 to 32 times as many as floats.
type grid struct{ low, step, steps float64 }

const (
	// gridSlack is how far from the grid a value may lie, in steps: less than float32 would move it.
	gridSlack = 1e-8
	// gridWidth is the least number of columns for which integers pay.
	gridWidth = 12
	// gridNorm bounds a row's squared norm, in steps, so that distances fit in an int32.
	gridNorm = 1 << 29
)

// findGrid guesses the grid from some thousands of values, by Euclid's algorithm.
func findGrid(x *data.Matrix) (g grid, found bool) {
	sample := sampleRows(x, max(8, 8192/x.Width()))
	_, _, values := sample.Arrays()
	if x.IsSparse() {
		values = append(values, 0)
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		low, high = min(low, v), max(high, v)
	}
	span, step := high-low, high-low
	if !(span > 1e-12 && span < 1e5) {
		return g, false
	}
	for _, v := range values {
		for a := v - low; ; {
			rest := math.Abs(a - step*math.RoundToEven(a/step))
			if rest < 1e-7*span {
				break
			}
			if a, step = step, rest; span/step > math.MaxUint16 {
				return g, false
			}
		}
		step = span / math.RoundToEven(span/step)
	}
	return grid{low, step, math.RoundToEven(span / step)}, true
}

// encodeGrid returns the rows as the narrowest integers that hold them all, or nil.
func encodeGrid(kernels []kernel.Kernel, d *data.Set) *encoded[float32] {
	width, routines := d.X.Width(), simd.For[float32]()
	if f, ok := kernels[0].(kernel.Formula); !ok || f.Form().Of != kernel.SquaredDistance || width < gridWidth {
		return nil
	}
	g, found := findGrid(d.X)
	if !found {
		return nil
	}
	for _, kind := range []integers{
		{routines.Bits, 32, 0, 1, 0, packBits},
		{routines.Bytes, 4, math.MinInt8, math.MaxInt8, 128, packBytes},
		{routines.Shorts, 2, -math.MaxInt16, math.MaxInt16, math.Round(g.steps / 2), packShorts},
	} {
		if kind.product == nil || g.steps > kind.high-kind.low || width/kind.perWord*d.Len() > sparseCost*d.X.Stored() {
			continue
		}
		if s := kind.layout(g, width).Encode(nil, d); fitsAll(s, d.Len()) {
			r2 := g.steps * g.step * g.steps * g.step * float64(width)
			return &encoded[float32]{s, d, noiseOf[float32](radii{r2, r2}, func(s, _ float64) float64 {
				return rounding[float32]()*s + math.SmallestNonzeroFloat64
			})}
		}
	}
	return nil
}

// integers describes one way to pack whole numbers into words.
type integers struct {
	product   simd.Product[float32]
	perWord   int
	low, high float64
	// zero is the grid point that is stored as 0.
	zero float64
	// pack fills words from values, which are padded with zeros.
	pack func(words []uint32, values []int16)
}

func (kind integers) layout(g grid, width int) *layout[float32] {
	depth := simd.RoundUp(width, kind.perWord) / kind.perWord
	l := &layout[float32]{
		product: kind.product, width: width, depth: depth, stride: simd.Stride[float32](depth), scale: float32(g.step * g.step),
	}
	// Where bytes are unsigned in the panel, that adds 128 to each. The right rows' bias takes that back.
	excess := 0.0
	if kind.perWord == 4 && simd.For[float32]().UnsignedPanel {
		l.flip, excess = 0x80808080, 128
	}
	l.write = func(s *dense[float32], i int, x []float64, beyond float64, whole []int16) {
		miss, norm, total := simd.Quantize(whole, x, g.low+kind.zero*g.step, 1/g.step, kind.low, kind.high)
		if !(miss <= gridSlack) || norm >= gridNorm || beyond > 0 {
			s.norms[i] = -1
			return
		}
		kind.pack(simd.As[uint32](s.row(i)[:depth]), whole)
		s.norms[i] = norm
		simd.As[int32](s.laneBias)[i], simd.As[int32](s.rowBias)[i] = int32(norm), int32(norm+2*excess*total)
	}
	return l
}

func packShorts(words []uint32, values []int16) { copy(words, simd.As[uint32](values)) }

func packBytes(words []uint32, values []int16) {
	for k, four := range simd.As[uint64](values)[:len(words)] {
		four &= 0x00ff_00ff_00ff_00ff
		words[k] = uint32(four | four>>24) // the order within a word is free, since both sides share it
	}
}

func packBits(words []uint32, values []int16) {
	fours := simd.As[uint64](values)
	for k := range words {
		v := (*[8]uint64)(fours[8*k:])
		all := v[0] | v[1]<<1 | v[2]<<2 | v[3]<<3 | v[4]<<4 | v[5]<<5 | v[6]<<6 | v[7]<<7
		words[k] = uint32(all | all>>24)
	}
}
