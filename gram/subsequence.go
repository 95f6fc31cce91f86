package gram

import (
	"math"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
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
	sample := d
	if simd.Size[T]() == 8 && d.Len() > 0 { // only the size of an entry matters, for which the longest text will do
		texts := d.Text[0].Values
		sample = d.Subset([]int{slices.Index(texts, slices.MaxFunc(texts, func(a, b string) int { return len(a) - len(b) }))})
	}
	e := encodePairs[T](k, sample)
	if e == nil {
		return nil
	}
	s := &subsequences[T]{Subsequence: k, texts: d.Text[0].Values}
	for _, text := range s.texts {
		s.length += float64(len(text)) / float64(len(s.texts))
	}
	// An entry is a sum of positive terms, which each go through about as many operations as a text has characters.
	// The estimate takes many entries pair by pair, and a process never asks for it.
	estimate := sync.OnceValue(func() noise {
		n, growth := e.noise(k), 1+math.Sqrt(s.length)
		return noise{n.typical * growth, n.worst * growth, n.size}
	})
	return &encoded[T]{s, d, func(kernel.Kernel) noise { return estimate() }}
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

// Load repeats few texts as often as they fit in the lanes, so that they meet several right texts at once.
func (s *subsequences[T]) Load(p *panel[T], rows []int32) {
	p.rows = append(p.rows[:0], rows...)
	p.lines = spell(p.lines, -1, func(lane int) string { return s.texts[rows[lane%len(rows)]] })
}

// spell returns, in the memory of lines, a line for each position in the lanes' texts, with blank past their ends.
func spell[T simd.Float](lines []T, blank T, text func(lane int) string) []T {
	lanes, longest := simd.Lanes[T](), 0
	for lane := range lanes {
		longest = max(longest, utf8.RuneCountInString(text(lane)))
	}
	lines = simd.Grow(lines, longest*lanes)
	clear(lines)
	simd.For[T]().Affine(lines, lines, 0, blank)
	for lane := range lanes {
		cell := lane
		for _, letter := range text(lane) {
			lines[cell], cell = T(letter), cell+lanes
		}
	}
	return lines
}

func (s *subsequences[T]) Fill(block []T, p *panel[T], from int) {
	lanes, used := simd.Lanes[T](), len(p.rows)
	clear(block)
	par.Ranges(len(block)/lanes, lanes/used, func(first, last int) {
		room := borrow[T]()
		defer room.release()
		room.lines = spell(room.lines, -2, func(lane int) string { return s.texts[from+min(first+lane/used, last-1)] })
		counts := s.count(&room.matches, p.lines, room.lines)
		for r := first; r < last; r++ {
			copy(simd.Line(block, r), counts[(r-first)*used:][:used])
		}
	})
}

// count returns, in memory, a line of the kernel between each lane's two texts.
func (s *subsequences[T]) count(memory *[]T, left, right []T) []T {
	routines, lanes := simd.For[T](), simd.Lanes[T]()
	size, floor := len(left)+lanes, T(math.Pow(largest[T](), -2)) // the floor keeps faded sums from becoming subnormal
	*memory = simd.Grow(*memory, (s.K+1)*size)
	open := func(l int) []T { return (*memory)[l*size:][:size] }
	clear(*memory)
	routines.Affine(open(0), open(0), 0, 1)
	for letters := range slices.Chunk(right, lanes) {
		routines.Fade(open(s.K)[lanes:], open(s.K-1), left, letters, 1, 0) // whole matches fade no further
		for l := s.K - 1; l > 0; l-- {
			routines.Fade(open(l)[lanes:], open(l-1), left, letters, T(s.Decay), floor)
		}
	}
	counts := open(s.K)[size-lanes:]
	routines.Affine(counts, counts, T(math.Pow(s.Decay, float64(2*s.K))), 0)
	return counts
}
