package prep_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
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

func TestStepsDoNotDependOnUnitsAtTheEndsOfFloat64(t *testing.T) {
	plain := skewed(300)
	for _, step := range []prep.Step{prep.Standardize{}, prep.Range{}, prep.Tame{}, prep.Whiten{}, prep.ICA{}} {
		for _, d := range []*data.Set{plain, sparse(plain)} {
			want, got := prepared(t, step, d), prepared(t, step, d.WithX(d.X.Affine(nil, []float64{1e200, 1e-200, 1e-200}), d.Columns))
			for i := range d.Len() {
				if !floats.EqualApprox(row(got, i), row(want, i), 1e-6) {
					t.Fatalf("%T makes row %d %v, and in plain units %v", step, i, row(got, i), row(want, i))
				}
			}
		}
	}
}

func TestEveryStepRefusesMalformedRows(t *testing.T) {
	good := withText(skewed(30), "t", func(i int) string { return []string{"a b", "c"}[i%2] })
	for _, step := range []prep.Step{
		prep.Encode{}, prep.Center{}, prep.Standardize{}, prep.Range{}, prep.Tame{}, prep.Whiten{}, prep.ICA{}, prep.Polynomial{}, prep.TFIDF{},
		prep.Map{With: prep.Func(slices.Clone[[]float64])}, prep.Narrow{},
	} {
		transform := must(step.Fit(t.Context(), good))
		if step == prep.Step(prep.Narrow{}) {
			transform = &prep.Narrowing{}
		}
		for _, d := range []*data.Set{nil, {}, {X: good.X, Weights: []float64{1}}, {X: good.X, Text: []data.TextColumn{{Name: "t"}}}} {
			_, fitting := step.Fit(t.Context(), d)
			if _, applying := transform.Apply(t.Context(), d); !errors.Is(fitting, data.ErrInvalid) || !errors.Is(applying, data.ErrInvalid) {
				t.Errorf("%T on %+v gives %v and %v", step, d, fitting, applying)
			}
		}
		if none, err := transform.Apply(t.Context(), good.Slice(0, 0)); err != nil || none.Len() != 0 {
			t.Errorf("%T makes %v of no rows: %v", step, none, err)
		}
	}
}
