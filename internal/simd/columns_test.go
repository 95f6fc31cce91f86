package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestColumnRoutinesAgreeWithTheirTwins(t *testing.T) {
	const width = 43
	rng, start := rand.New(rand.NewPCG(11, 12)), make([]float64, 9*width)
	for k := range start {
		start[k] = float64(rng.IntN(4)) / 2 // few values, so that some are equal and all sums exact
	}
	run := func(r columnRoutines) []float64 {
		all := slices.Clone(start)
		s := slices.Collect(slices.Chunk(all, width))
		r.tally(s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7], s[8])
		r.rescale(s[3], s[4], s[5], s[6])
		r.vote(s[0], s[1], s[2], s[6])
		return all
	}
	for _, p := range Paths {
		restore := p.Use()
		if got, want := run(columnRoutines{Rescale, Tally, Vote}), run(plainColumns); !slices.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", p.Name, got, want)
		}
		x := []float64{math.NaN(), math.Inf(1)}
		if Asinh(x); Finite(x[:1]) || Finite(x[1:]) {
			t.Errorf("%s: the asinh of NaN and of infinity are %v", p.Name, x)
		}
		restore()
	}
}
