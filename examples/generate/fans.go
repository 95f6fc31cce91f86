package main

import "math/rand/v2"

const normalFans = 1000

// fans has no target. All training rows are normal, and so are all but the last three test rows.
var fans = example{
	name: "fans", train: normalFans, test: 303,
	header: []string{"speed_rpm", "current_a", "bearing_c", "supply_v", "mode"},
	row: func(random *rand.Rand, i int) []string {
		if fault := i - normalFans - 300; fault >= 0 {
			return [][]string{
				{"1050", "5.60", "45.0", "24", "auto"},   // each value is usual, but not at that speed
				{"1500", "4.50", "45.0", "23.5", "auto"}, // a constant has moved
				{"1500", "4.50", "45.0", "24", "bypass"}, // a new category
			}[fault]
		}
		speed := 1500 + 250*random.NormFloat64()
		return []string{
			decimal(speed, 0), decimal(0.003*speed+0.15*random.NormFloat64(), 2),
			decimal(30+0.01*speed+2*random.NormFloat64(), 1), "24", pick(random, []string{"auto", "auto", "manual"}),
		}
	},
}
