package data

import "math/rand/v2"

// Draw returns count of the numbers below n, or all of them, in random order. A longer draw starts with
// any shorter one. Time and memory grow with count, so n may be that of rows which no machine holds.
func Draw(n, count int, seed uint64) []int {
	count = max(0, min(n, count))
	// This is the shuffle of Fisher and Yates, stopped early. Moved has what lies at the places past count.
	random, drawn, moved := rand.New(rand.NewPCG(seed, 2)), Positions[int](0, count), map[int]int{}
	for k := range drawn {
		j := k + random.IntN(n-k)
		if j < count {
			drawn[k], drawn[j] = drawn[j], drawn[k]
			continue
		}
		there, touched := moved[j]
		if !touched {
			there = j
		}
		drawn[k], moved[j] = there, drawn[k]
	}
	return drawn
}

// Spaced returns the numbers below n or, if they are more than most, so many at even steps from 0.
func Spaced(n, most int) []int {
	spaced := make([]int, max(0, min(n, most)))
	for k := range spaced {
		spaced[k] = k * n / len(spaced)
	}
	return spaced
}
