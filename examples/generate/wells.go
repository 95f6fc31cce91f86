package main

import (
	"math"
	"math/rand/v2"
	"time"
)

// wells is a series: a well's level every ten days, which sinks over the years and rises each spring.
var wells = example{
	name: "wells", train: 300, test: 73,
	header: []string{"date", "level_m"},
	row: func(random *rand.Rand, i int) []string {
		years := float64(10*i) / 365.25
		season := 0.8*math.Sin(2*math.Pi*years) + 0.3*math.Cos(4*math.Pi*years)
		level := 212 - 0.25*years + 0.4*math.Sin(years/1.5) + season + 0.15*random.NormFloat64()
		return []string{time.Date(2015, 1, 1+10*i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), decimal(level, 2)}
	},
}
