package data

import "math/rand/v2"

// Draw returns count of the numbers below n, in random order. A longer draw starts with
// any shorter one. Time and memory grow with count, so n may be that of rows which no machine holds.
func Draw(n, count int, seed uint64) []int {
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
