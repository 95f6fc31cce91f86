package main

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// pumps is a classification problem that no straight boundary solves: a pump
// wears when it runs far from the speed and flow it was made for. It has an id, a
// category, columns of very different scales, and some missing cells.
var pumps = example{
	name: "pumps", train: 400, test: 200,
	header: []string{"id", "speed_rpm", "flow_m3h", "vibration_mm_s", "seal", "state"},
	row: func(random *rand.Rand, i int) []string {
		speed, flow := 2000+400*random.NormFloat64(), 40+8*random.NormFloat64()
		vibration, seal := math.Exp(0.8+0.3*random.NormFloat64()), random.IntN(3)
		strain := math.Hypot((speed-2000)/400, (flow-40)/8) + 0.2*vibration - 0.1*float64(seal)
		state := "sound"
		if strain+0.1*random.NormFloat64() > 1.75 {
			state = "worn"
		}
		row := []string{
			fmt.Sprintf("P%04d", i+1), decimal(speed, 0), decimal(flow, 1),
			decimal(vibration, 2), []string{"packing", "lip", "mechanical"}[seal], state,
		}
		if random.IntN(40) == 0 {
			row[3] = ""
		}
		return row
	},
}
