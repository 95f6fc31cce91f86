package prep_test

import (
	"math"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/prep"
)

func TestWideRowsAreFilledWithTheirMeansAndAConstantWithItself(t *testing.T) {
	const constant = 0.1
	rows := make([][]float64, 301)
	for i := range rows {
		rows[i] = slices.Repeat([]float64{constant}, 300)
		rows[i][7] = float64(i * i % 5)
	}
	d, _ := data.FromRows(rows)
	transform, err := prep.Encode{}.Fit(t.Context(), d)
	if err != nil {
		t.Fatal(err)
	}
	fill := transform.(*prep.Encoding).Fill
	if fill[0] != constant || math.Abs(fill[7]-600.0/301) > 1e-12 {
		t.Errorf("a constant column is filled with %v, and the other with %v", fill[0], fill[7])
	}
}
