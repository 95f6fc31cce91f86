package main

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// pumps is a classification problem that no straight boundary solves: a pump
// wears when its flow is too high or too low for its speed. It has an id, a
// category, columns of very different scales, and some missing cells.
var pumps = example{
	name: "pumps", train: 400, test: 200,
	header: []string{"id", "speed_rpm", "flow_m3h", "vibration_mm_s", "seal", "state"},
	row: func(random *rand.Rand, i int) []string {
		speed, offDesign := 1000+2000*random.Float64(), random.NormFloat64()
		vibration := math.Exp(0.8 + 0.3*random.NormFloat64())
		seal := random.IntN(3)
		strain := offDesign*offDesign + 0.5*vibration - 0.4*float64(seal) + 0.15*random.NormFloat64()
		state := "sound"
		if strain > 1.6 {
			state = "worn"
		}
		row := []string{
			fmt.Sprintf("P%04d", i+1), decimal(speed, 0), decimal(speed/50+14*math.Tanh(offDesign/2), 1),
			decimal(vibration, 2), []string{"packing", "lip", "mechanical"}[seal], state,
		}
		if random.IntN(40) == 0 {
			row[3] = ""
		}
		return row
	},
}
