package main

import (
	"math"
	"math/rand/v2"
)

// levers is a two-valued relation: an arm reaches the same distance with its elbow up or, less often, down.
var levers = example{
	name: "levers", train: 600, test: 200,
	header: []string{"reach_cm", "elbow_deg"},
	row: func(random *rand.Rand, _ int) []string {
		const arm = 80 // cm, when straight
		reach := 20 + 55*random.Float64()
		elbow := math.Copysign(360/math.Pi*math.Acos(reach/arm), random.Float64()-0.35)
		return []string{decimal(reach, 1), decimal(elbow+3*random.NormFloat64(), 1)}
	},
}
