package auto_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/auto"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/spec"
)

func TestMissingCellsCountWhereTheyGoWithTheTarget(t *testing.T) {
	train, test := draw(400, func(random *rand.Rand) []float64 {
		row := []float64{random.NormFloat64(), random.NormFloat64(), float64(random.IntN(2))}
		if random.Float64() < 0.2 {
			row[0] = math.NaN()
		}
		if random.Float64() < 0.9-0.8*row[2] { // so the best possible accuracy is 0.9
			row[1] = math.NaN()
		}
		return row
	})
	train.Columns = []data.Column{{Name: "age"}, {Name: "lactate"}}
	test.Columns = train.Columns
	m := must(auto.Fit(t.Context(), train))
	written := spec.Format(m.Estimator())
	if accuracy := score(t, metrics.Accuracy, m, test); accuracy < 0.87 || !strings.HasPrefix(written, "encode(flag=[lactate]) |") {
		t.Errorf("%s has the accuracy %v", written, accuracy)
	}
}
