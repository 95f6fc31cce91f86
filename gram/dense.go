package gram

import (
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// A dense store holds each row as the same number of words.
type dense[T simd.Float] struct {
	*layout[T]
	words             []T
	laneBias, rowBias []T
	// norms holds each row's squared norm, or −1 if it does not fit. A gathered store has none.
	norms []float64
}

// A layout is an encoding of dense rows, and the routine that goes with it.
type layout[T simd.Float] struct {
	product       simd.Product[T]
	width         int // columns in a row
	depth, stride int // words in a row, without and with padding
	scale         T
	flip          uint32
	differences   bool // product sums squared differences, and ignores the biases
	// write encodes one row, given its first width columns and the squared norm of any others.
	write func(s *dense[T], i int, x []float64, beyond float64, scratch []int16)
}

func (l *layout[T]) Encode(into store[T], d *data.Set) store[T] {
	s, n := reuse[dense[T]](into), d.Len()
	s.resize(l, n)
	s.norms = simd.Grow(s.norms, n)
	par.Ranges(n, par.Grain(l.width), func(from, to int) {
		buffer, scratch := make([]float64, l.width), make([]int16, simd.RoundUp(l.width, 32))
		for i := from; i < to; i++ {
			row, rest := d.X.Row(i).Split(l.width)
			clear(s.row(i)[l.depth:])
			l.write(s, i, row.Dense(buffer), simd.Dot(rest, rest), scratch)
		}
	})
	return s
}

func (s *dense[T]) resize(l *layout[T], n int) {
	s.layout = l
	s.words, s.laneBias, s.rowBias = simd.Grow(s.words, n*l.stride), simd.Grow(s.laneBias, n), simd.Grow(s.rowBias, n)
}

func (s *dense[T]) row(i int) []T { return s.words[i*s.stride : (i+1)*s.stride] }

func (s *dense[T]) Fits(i int) bool { return s.norms[i] >= 0 }

func (s *dense[T]) Cost() float64 { return float64(s.depth) }

func (s *dense[T]) Gather(into store[T], rows []int32) store[T] {
	g := reuse[dense[T]](into)
	g.resize(s.layout, len(rows))
	for k, i := range rows {
		copy(g.row(k), s.row(int(i)))
		g.rowBias[k] = s.rowBias[i]
	}
	return g
}

func (s *dense[T]) Load(p *panel[T], rows []int32) {
	rows = p.padded(rows)
	p.lines, p.bias = simd.Grow(p.lines, s.stride*len(rows)), take(p.bias, s.laneBias, rows)
	simd.For[T]().Pack(p.lines, s.words, rows, s.stride, s.flip)
}

func (s *dense[T]) Fill(block []T, p *panel[T], from int) {
	to := from + len(block)/simd.Lanes[T]()
	s.product(block, p.lines, s.words[from*s.stride:to*s.stride], s.depth, s.stride, p.bias, s.rowBias[from:to], s.scale)
}

// dotsNoise is how many roundings' worth of error ‖x‖² + ‖y‖² − 2x·y may put
// into an entry before distances are summed from differences, which takes up
// to twice as long.
const dotsNoise = 100

// encodeDense stores rows as floats. For distances they are centred first, in float64.
func encodeDense[T simd.Float](kernels []kernel.Kernel, of kernel.Statistic, d *data.Set) *encoded[T] {
	width, routines := max(1, d.X.Width()), simd.For[T]()
	origin, limit := make([]float64, width), largest[T]()
	l := &layout[T]{product: routines.Dots, width: width, depth: width, stride: simd.Stride[T](width), scale: 1}
	if of == kernel.SquaredDistance {
		l.scale = -2
		sample := sampleRows(d.X, 128)
		for i, buffer := 0, make([]float64, width); i < sample.Len(); i++ {
			simd.AddScaled(origin, sample.Row(i).Dense(buffer), 1/float64(sample.Len()))
		}
	}
	l.write = func(s *dense[T], i int, x []float64, beyond float64, _ []int16) {
		norm, bias := routines.Center(s.row(i), x, origin), T(0)
		if of == kernel.SquaredDistance {
			norm += beyond
			bias = T(norm)
		}
		if !(norm <= limit) || (l.differences && beyond > 0) {
			norm = -1
		}
		s.norms[i], s.laneBias[i], s.rowBias[i] = norm, bias, bias
	}
	s := reuse[dense[T]](l.Encode(nil, d))
	if !fitsAll[T](s, d.Len()) {
		return nil
	}
	r := radiiOf(s.norms)
	e := &encoded[T]{s, d, noiseOf[T](r, fromDots[T](float64(width)))}
	switch {
	case of == kernel.Dot && simd.Size[T]() == 4:
		limit = min(limit, 4*r.largest)
	case of == kernel.SquaredDistance && worstNoise(e, kernels) > dotsNoise*rounding[T]():
		// Over thousands of columns, the length of the sum is most of the error either way.
		if finer := (&encoded[T]{s, d, noiseOf[T](r, fromDifferences[T](float64(width)))}); 8*worstNoise(finer, kernels) < worstNoise(e, kernels) {
			l.differences, l.product, e = true, routines.Distances, finer
		}
	}
	return e
}
