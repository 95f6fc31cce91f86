package gram

import (
	"math"
	"unicode/utf8"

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

func (s *subsequences[T]) Encode(_ store[T], d *data.Set) store[T] {
	return &subsequences[T]{s.Subsequence, d.Text[0].Values, s.length}
}

func (s *subsequences[T]) Fits(int) bool { return true }

func (s *subsequences[T]) Cost() float64 { return 4 * float64(s.K) * s.length * s.length }

func (s *subsequences[T]) Gather(_ store[T], rows []int32) store[T] {
	texts := make([]string, len(rows))
	for k, i := range rows {
		texts[k] = s.texts[i]
	}
	return &subsequences[T]{s.Subsequence, texts, s.length}
}

// load gives the panel a line for each position in its texts, with −1 past their ends.
func (s *subsequences[T]) Load(p *panel[T], rows []int32) {
	lanes, longest := simd.Lanes[T](), 0
	for _, i := range rows {
		longest = max(longest, utf8.RuneCountInString(s.texts[i]))
	}
	p.lines = simd.Grow(p.lines, longest*lanes)
	for cell := range p.lines {
		p.lines[cell] = -1
	}
	for cell, i := range rows {
		for _, letter := range s.texts[i] {
			p.lines[cell], cell = T(letter), cell+lanes
		}
	}
}

func (s *subsequences[T]) Fill(block []T, p *panel[T], from int) {
	routines, lanes := simd.For[T](), simd.Lanes[T]()
	size, floor := len(p.lines)+lanes, T(math.Pow(largest[T](), -2)) // the floor keeps faded sums from becoming subnormal
	p.matches = simd.Grow(p.matches, (s.K+1)*size)
	open := func(l int) []T { return p.matches[l*size:][:size] }
	for r, text := range s.texts[from:][:len(block)/lanes] {
		clear(p.matches)
		routines.Affine(open(0), open(0), 0, 1)
		for _, letter := range text {
			routines.Fade(open(s.K)[lanes:], open(s.K-1), p.lines, T(letter), 1, 0) // whole matches fade no further
			for l := s.K - 1; l > 0; l-- {
				routines.Fade(open(l)[lanes:], open(l-1), p.lines, T(letter), T(s.Decay), floor)
			}
		}
		routines.Affine(simd.Line(block, r), open(s.K)[size-lanes:], T(math.Pow(s.Decay, float64(2*s.K))), 0)
	}
}
