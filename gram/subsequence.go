package gram

import (
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// A subsequences store runs the recursion of [kernel.Subsequence] for a whole panel of texts at once.
type subsequences[T simd.Float] struct {
	kernel.Subsequence
	texts []string
	// length is the mean of the texts that were first encoded.
	length float64
}

// A textPanel has a line for each position in its texts.
type textPanel[T simd.Float] struct {
	cells  map[rune][]int32 // where each character is
	size   int              // of the lines of the longest text, and one more
	memory []T
}

func encodeSubsequences[T simd.Float](k kernel.Subsequence, d *data.Set) *encoded[T] {
	e := encodePairs[T](k, d)
	if e == nil {
		return nil
	}
	s := &subsequences[T]{Subsequence: k, texts: d.Text[0].Values}
	for _, text := range s.texts {
		s.length += float64(len(text)) / float64(len(s.texts))
	}
	// An entry is a sum of positive terms, which each go through about as many operations as a text has characters.
	n, growth := e.noise(k), 1+math.Sqrt(s.length)
	return &encoded[T]{s, d, func(kernel.Kernel) noise { return noise{n.typical * growth, n.worst * growth, n.size} }}
}

func (s *subsequences[T]) encode(_ store[T], d *data.Set) store[T] {
	return &subsequences[T]{s.Subsequence, d.Text[0].Values, s.length}
}

func (s *subsequences[T]) fits(int) bool { return true }

func (s *subsequences[T]) cost() float64 { return 16 * float64(s.K) * s.length * s.length }

func (s *subsequences[T]) gather(_ store[T], rows []int32) store[T] {
	texts := make([]string, len(rows))
	for k, i := range rows {
		texts[k] = s.texts[i]
	}
	return &subsequences[T]{s.Subsequence, texts, s.length}
}

func (s *subsequences[T]) load(p *panel[T], rows []int32) {
	q, lanes := &p.text, simd.Lanes[T]()
	q.cells, q.size = map[rune][]int32{}, lanes
	for lane, i := range rows {
		cell := lane
		for _, c := range s.texts[i] {
			q.cells[c], cell = append(q.cells[c], int32(cell)), cell+lanes
		}
		q.size = max(q.size, cell-lane+lanes)
	}
	q.memory = simd.Grow(q.memory, (s.K+1)*q.size)
}

func (s *subsequences[T]) fill(block []T, p *panel[T], from int) {
	for r := range len(block) / simd.Lanes[T]() {
		s.count(simd.Line(block, r), &p.text, s.texts[from+r])
	}
}

func (s *subsequences[T]) count(out []T, q *textPanel[T], text string) {
	routines, lanes, decay := simd.For[T](), len(out), T(s.Decay)
	open := func(l int) []T { return q.memory[l*q.size:][:q.size] }
	run, floor := open(s.K), T(math.Pow(largest[T](), -2)) // the floor keeps faded sums from becoming subnormal
	clear(q.memory)
	routines.Affine(open(0), open(0), 0, 1)
	var sums [64]float64
	for _, c := range text {
		cells, longest := q.cells[c], open(s.K-1)
		for _, cell := range cells {
			sums[int(cell)&(lanes-1)] += float64(longest[cell])
		}
		for l := s.K - 1; l > 0; l-- {
			routines.Affine(run, run, 0, floor)
			shorter, next := open(l-1), run[lanes:]
			for _, cell := range cells {
				next[cell] = shorter[cell]
			}
			routines.Accumulate(next, run[:len(next)], decay) // each line takes in the one just written
			routines.Affine(open(l), open(l), decay, 0)
			routines.Accumulate(open(l), run, 1)
		}
	}
	own := math.Pow(s.Decay, float64(2*s.K))
	for lane := range out {
		out[lane] = T(own * sums[lane])
	}
}
