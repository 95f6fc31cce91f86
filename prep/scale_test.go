package prep_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/prep"
)

func TestScalings(t *testing.T) {
	d := table(4, "x", func(i int) []float64 { return []float64{[]float64{1, 3, 3, 9}[i]} })
	expect(t, "centred", column(prepared(t, prep.Center{}, d), 0), -3, -1, -1, 5)
	expect(t, "standardised", column(prepared(t, prep.Standardize{}, d), 0), -1, -1.0/3, -1.0/3, 5.0/3)
	expect(t, "in 0 to 1", column(prepared(t, prep.Range{}, d), 0), 0, 0.25, 0.25, 1)
	expect(t, "in -1 to 1", column(prepared(t, prep.Range{Low: -1, High: 1}, d), 0), -1, -0.5, -0.5, 1)

	// The median is 3, and the other cells are 2 and 6 from it.
	tamed := table(4, "x", func(i int) []float64 { return []float64{math.Asinh((d.X.Row(i).At(0) - 3) / 2)} })
	expectSame(t, prep.Tame{}, prepared(t, prep.Tame{}, d), prepared(t, prep.Standardize{}, tamed))
}

func TestTameKeepsAnOutlierFromSqueezingTheRest(t *testing.T) {
	d := table(1000, "x", func(i int) []float64 { return []float64{1 / (float64(i*i) + 1e-6)} })
	if spread := stat.StdDev(column(prepared(t, prep.Tame{}, d), 0)[1:], nil); spread < 0.8 {
		t.Errorf("the other rows have a spread of %v", spread)
	}
}
