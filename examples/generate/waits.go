package main

import "math/rand/v2"

// waits is a density with a bound and two peaks: most callers are answered soon, and the rest after a transfer.
var waits = example{
	name: "waits", train: 800, test: 200,
	header: []string{"minutes"},
	row: func(random *rand.Rand, _ int) []string {
		if random.Float64() < 0.7 {
			return []string{decimal(2*random.ExpFloat64(), 2)}
		}
		return []string{decimal(12+1.5*random.NormFloat64(), 2)}
	},
}
