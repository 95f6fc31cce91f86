package main

import (
	"math"
	"math/rand/v2"
	"strconv"
)

// patients has an outcome that is drawn from a known risk, so that no model can be sure of it.
var patients = example{
	name: "patients", train: 700, test: 300,
	header: []string{"patient_id", "age", "bmi", "glucose", "crp", "smoking", "outcome"},
	row: func(random *rand.Rand, i int) []string {
		age, bmi, crp := 30+50*random.Float64(), 27+4*random.NormFloat64(), math.Exp(1+random.NormFloat64())
		glucose, smoking := 5.5+0.1*(bmi-27)+0.8*random.NormFloat64(), random.IntN(3)
		logOdds := -2.8 + 0.07*(age-55) + 0.02*(bmi-25)*(bmi-25) + 1.1*(glucose-5.5) + 0.5*math.Log(crp) + 0.6*float64(smoking)
		outcome := "healthy"
		if random.Float64() < 1/(1+math.Exp(-logOdds)) {
			outcome = "ill"
		}
		row := []string{
			strconv.Itoa(10001 + i), decimal(age, 0), decimal(bmi, 1), decimal(glucose, 1), decimal(crp, 1),
			[]string{"never", "former", "current"}[smoking], outcome,
		}
		if random.IntN(10) == 0 {
			row[4] = "NA"
		}
		return row
	},
}
