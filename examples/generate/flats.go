package main

import (
	"math"
	"math/rand/v2"
)

// flats is a regression problem: rent grows with the area, at a rate that falls away from the centre.
var flats = example{
	name: "flats", train: 300, test: 100,
	header: []string{"area_m2", "km_to_centre", "floor", "rent"},
	row: func(random *rand.Rand, _ int) []string {
		area, distance, floor := 25+95*random.Float64(), 12*random.Float64(), float64(random.IntN(7))
		rent := area*(9+10*math.Exp(-distance/3)) + 15*floor + 40*random.NormFloat64()
		return []string{decimal(area, 0), decimal(distance, 1), decimal(floor, 0), decimal(rent, 0)}
	},
}
