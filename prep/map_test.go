package prep_test

import (
	"math"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/prep"
)

func TestAFeatureMapMayAppendToItsRow(t *testing.T) {
	d := table(2, "", func(i int) []float64 { return []float64{float64(i + 2)} })
	got := prepared(t, prep.Map{With: prep.Func(func(x []float64) []float64 { return append(x, x[0]*x[0]) })}, d)
	expect(t, "the input", column(d, 0), 2, 3)
	expect(t, "the square", column(got, 1), 4, 9)
}

func TestABadFeatureIsReportedWithItsRow(t *testing.T) {
	d := table(3, "", func(i int) []float64 { return []float64{float64(1 - i)} })
	for place, f := range map[string]prep.Func{
		"row 3, column 1": func(x []float64) []float64 { return []float64{math.Sqrt(x[0])} },
		"row 2:":          func(x []float64) []float64 { return make([]float64, int(x[0]+1)) },
	} {
		_, err := must(prep.Map{With: f}.Fit(t.Context(), d)).Apply(t.Context(), d)
		if err == nil || !strings.Contains(err.Error(), place) {
			t.Errorf("got %v, want an error at %s", err, place)
		}
	}
}
