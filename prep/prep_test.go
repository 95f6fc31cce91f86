package prep_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/prep"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// table makes n rows with named numeric columns and a target.
func table(n int, names string, row func(i int) []float64) *data.Set {
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = row(i)
	}
	d := must(data.FromRows(rows)).WithTarget(&data.Target{Values: make([]float64, n)})
	for name := range strings.FieldsSeq(names) {
		d.Columns = append(d.Columns, data.Column{Name: name})
	}
	return d
}

func withText(d *data.Set, name string, cell func(i int) string) *data.Set {
	column := data.TextColumn{Name: name}
	for i := range d.Len() {
		column.Values = append(column.Values, cell(i))
	}
	d = new(*d)
	d.Text = append(slices.Clip(d.Text), column)
	return d
}

func texts(cells ...string) *data.Set {
	return withText(table(len(cells), "", func(int) []float64 { return nil }), "t", func(i int) string { return cells[i] })
}

// skewed has correlated columns of unlike scales, one with a heavy tail and one mostly zero.
func skewed(n int) *data.Set {
	random := rand.New(rand.NewPCG(1, 2))
	return table(n, "a b c", func(int) []float64 {
		u, v := random.Float64(), random.ExpFloat64()
		return []float64{1000 + 50*u, u + v*v, max(0, random.NormFloat64()-0.5) / 100}
	})
}

func sparse(d *data.Set) *data.Set {
	starts, index, values := []int{0}, []int32{}, []float64{}
	for i := range d.Len() {
		for j, x := range d.X.Row(i).Values {
			if x != 0 {
				index, values = append(index, int32(j)), append(values, x)
			}
		}
		starts = append(starts, len(values))
	}
	return d.WithX(must(data.NewSparse(d.X.Width(), starts, index, values)), d.Columns)
}

// prepare fits step to train and applies it to d. It also returns the notices.
func prepare(t *testing.T, step prep.Step, train, d *data.Set) (*data.Set, string) {
	t.Helper()
	var notices strings.Builder
	ctx := job.WithNotices(t.Context(), func(message string) { notices.WriteString(message + "\n") })
	transform, err := step.Fit(ctx, train)
	if err == nil {
		d, err = transform.Apply(ctx, d)
	}
	if err == nil {
		err = d.Check()
	}
	if err != nil {
		t.Fatalf("%T: %v", step, err)
	}
	return d, notices.String()
}

func prepared(t *testing.T, step prep.Step, d *data.Set) *data.Set {
	t.Helper()
	d, _ = prepare(t, step, d, d)
	return d
}

func row(d *data.Set, i int) []float64 { return d.X.Row(i).Dense(make([]float64, d.X.Width())) }

func column(d *data.Set, j int) []float64 {
	values := make([]float64, d.Len())
	for i := range values {
		values[i] = d.X.Row(i).At(j)
	}
	return values
}

func names(d *data.Set) string {
	var all []string
	for j := range d.X.Width() {
		all = append(all, d.ColumnName(j))
	}
	return strings.Join(append(all, d.Schema().Text...), ",")
}

func expect(t *testing.T, what string, got []float64, want ...float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, 1e-7) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func expectSame(t *testing.T, step prep.Step, a, b *data.Set) {
	t.Helper()
	for i := range a.Len() {
		if !floats.EqualApprox(row(a, i), row(b, i), 1e-6) {
			t.Fatalf("%T: row %d is %v and %v", step, i, row(a, i), row(b, i))
		}
	}
}

var (
	unitFree     = []prep.Step{prep.Standardize{}, prep.Range{Low: -1, High: 1}, prep.Tame{}, prep.Whiten{}, prep.ICA{}}
	numericSteps = append([]prep.Step{prep.Encode{}, prep.Center{}, prep.Polynomial{Degree: 3}}, unitFree...)
)

func TestWeightsCountAsRepeatedRows(t *testing.T) {
	d := withText(skewed(300), "note", func(i int) string { return strings.Repeat("ab ", i%5) + "c d e f " + string(rune('a'+i%26)) })
	weighted, repeats := new(*d), []int{}
	for i := range d.Len() {
		weighted.Weights, repeats = append(weighted.Weights, float64(i%3)), append(repeats, slices.Repeat([]int{i}, i%3)...)
	}
	for _, step := range append(numericSteps, prep.TFIDF{}) {
		a, _ := prepare(t, step, weighted, d)
		b, _ := prepare(t, step, d.Subset(repeats), d)
		expectSame(t, step, a, b)
	}
}

func TestStorageDoesNotMatter(t *testing.T) {
	d := skewed(200)
	for _, step := range numericSteps {
		expectSame(t, step, prepared(t, step, d), prepared(t, step, sparse(d)))
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	d := skewed(200)
	other := d.WithX(d.X.Affine([]float64{-1e6, 3, -1}, []float64{1e-9, 1e12, 7}), d.Columns)
	for _, step := range unitFree {
		expectSame(t, step, prepared(t, step, d), prepared(t, step, other))
	}
}

func TestThinSparseDataStaysThin(t *testing.T) {
	d := sparse(table(100, "", func(i int) []float64 {
		row := make([]float64, 50)
		row[0], row[1+i%49] = 1e9+float64(i%7), float64(1+i)
		return row
	}))
	for _, step := range []prep.Step{prep.Encode{}, prep.Center{}, prep.Standardize{}, prep.Range{}, prep.Tame{}} {
		if got := prepared(t, step, d).X; !got.IsSparse() || got.Stored() != d.X.Stored() {
			t.Errorf("%T stores %d values for %d", step, got.Stored(), d.X.Stored())
		}
	}
	if mean, _ := prepared(t, prep.Standardize{}, d).X.Moments(nil); math.Abs(mean[0]) > 1e-6 {
		t.Errorf("the full column has mean %v", mean[0])
	}
}

func TestAConstantColumnMattersOnlyWithoutATarget(t *testing.T) {
	d := table(50, "x rate", func(i int) []float64 { return []float64{math.Sin(float64(i)), 0.1} })
	moved := table(2, "x rate", func(i int) []float64 { return []float64{0.5, 0.1 + 0.01*float64(i)} })
	for _, step := range unitFree {
		if got, _ := prepare(t, step, d, moved); !slices.Equal(row(got, 0), row(got, 1)) {
			t.Errorf("%T with a target gives %v and %v", step, row(got, 0), row(got, 1))
		}
		if got, _ := prepare(t, step, d.WithTarget(nil), moved); floats.Distance(row(got, 0), row(got, 1), 2) < 1e6 {
			t.Errorf("%T without a target gives %v and %v", step, row(got, 0), row(got, 1))
		}
	}
}

func TestScalingLeavesCategoriesAndTermsAlone(t *testing.T) {
	d := withText(skewed(40), "kind", func(i int) string { return "ab"[i%2:][:1] })
	d = withText(d, "note", func(i int) string { return strings.Repeat("so long ", i+1) + strings.Repeat("a ", i%3) })
	d = prepared(t, prep.TFIDF{}, prepared(t, prep.Encode{}, d))
	for _, step := range append(unitFree, prep.Center{}) {
		expect(t, "the codes", row(prepared(t, step, d), 7)[3:], row(d, 7)[3:]...)
	}
}

func TestBadSettingsAndRowsAreRefused(t *testing.T) {
	d := skewed(20)
	for message, step := range map[string]prep.Step{
		"low below high":  prep.Range{Low: 1},
		"components":      prep.Whiten{Components: -1},
		"degree":          prep.Polynomial{Degree: -1},
		"no text column":  prep.TFIDF{},
		"not both 0":      prep.TFIDF{Words: new(0), Chars: new(0)},
		"no such column":  prep.Encode{Keep: []string{"z"}},
		"a feature map":   prep.Map{},
		"1 names for 3 f": prep.Map{With: prep.Func(slices.Clone[[]float64]), Names: []string{"x"}},
	} {
		if _, err := step.Fit(t.Context(), d); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), message) {
			t.Errorf("%+v: %v", step, err)
		}
	}
	infinite := table(3, "a", func(i int) []float64 { return []float64{1 / float64(i-1)} })
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, step := range numericSteps {
		if _, err := step.Fit(t.Context(), infinite); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "row 2, column a") {
			t.Errorf("%T on an infinity: %v", step, err)
		}
		if _, err := must(step.Fit(t.Context(), d)).Apply(t.Context(), infinite); !errors.Is(err, data.ErrInvalid) {
			t.Errorf("%T on other columns: %v", step, err)
		}
		if _, err := step.Fit(cancelled, d); !errors.Is(err, context.Canceled) {
			t.Errorf("%T after cancelling: %v", step, err)
		}
	}
}

func TestRoundingIsNotScaledIntoAFeature(t *testing.T) {
	train := table(20, "a rate", func(i int) []float64 { return []float64{float64(i) / 7, []float64{0.3, 0.30000000000000004}[i%2]} })
	moved := table(2, "a rate", func(i int) []float64 { return []float64{1, 0.3 + float64(i)/100} })
	for _, step := range []prep.Step{prep.Standardize{}, prep.Range{}, prep.Tame{}, prep.Whiten{}} {
		d, _ := prepare(t, step, train, moved)
		expect(t, "the row that moved", row(d, 1), row(d, 0)...)
	}
}
