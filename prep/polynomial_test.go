package prep_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/prep"
)

func TestPolynomialNamesEachProduct(t *testing.T) {
	got := prepared(t, prep.Polynomial{Degree: 3}, table(1, "a b", func(int) []float64 { return []float64{2, 3} }))
	if want := "a,a^2,a^3,a^2*b,a*b,a*b^2,b,b^2,b^3"; names(got) != want {
		t.Errorf("the columns are %s, want %s", names(got), want)
	}
	expect(t, "the row", row(got, 0), 2, 4, 8, 12, 6, 18, 3, 9, 27)
}

func TestPolynomialRefusesWhatCannotFit(t *testing.T) {
	wide := table(100, "", func(int) []float64 { return make([]float64, 300) })
	if _, err := (prep.Polynomial{Degree: 4}).Fit(t.Context(), wide); !errors.Is(err, data.ErrInvalid) {
		t.Errorf("too many columns: %v", err)
	}
	_, err := must(prep.Polynomial{}.Fit(t.Context(), wide)).Apply(job.WithMemory(t.Context(), 1<<20), wide)
	if !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "35 MB") {
		t.Errorf("too little memory: %v", err)
	}
}
