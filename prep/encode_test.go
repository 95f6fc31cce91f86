package prep_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/prep"
)

func TestMissingCellsGetTheTrainingMean(t *testing.T) {
	nan := math.NaN()
	holes := table(3, "a b c", func(i int) []float64 { return [][]float64{{nan, 1, nan}, {2, nan, nan}, {5, 1, nan}}[i] })
	got, notices := prepare(t, prep.Encode{}, holes, holes)
	expect(t, "the first row", row(got, 0), 3.5, 1)
	if !strings.Contains(notices, "constant in the training rows: b") {
		t.Errorf("the notices are %q", notices)
	}
	clean := table(2, "a b c", func(i int) []float64 { return []float64{float64(i), 7, float64(4 * i)} })
	got, _ = prepare(t, prep.Encode{}, clean, holes)
	expect(t, "after clean training rows", row(got, 0), 0.5, 1, 2)
}

func TestCleanRowsAreNotCopied(t *testing.T) {
	if d := skewed(50); prepared(t, prep.Encode{}, d).X != d.X {
		t.Error("the matrix is a new one")
	}
}

func TestCategories(t *testing.T) {
	train, test := texts("Oak.", " oak ", "cold  steel", "", "ＯＡＫ"), texts("ｏAk", "Cold Steel.", "glass", " ")
	got, notices := prepare(t, prep.Encode{}, train, test)
	if names(got) != "t=cold steel,t=oak" || strings.Count(notices, "\n") != 1 || !strings.Contains(notices, "glass") {
		t.Errorf("the columns are %s, with the notices %q", names(got), notices)
	}
	expect(t, "steel", column(got, 0), 0, 1, 0, 0)
	expect(t, "oak", column(got, 1), 1, 0, 0, 0)
}

func TestTheMarkersOfTheTrainingFileStayMissing(t *testing.T) {
	train := table(3, "a", func(i int) []float64 { return []float64{float64(i) + 0.5} })
	train.Missing = []string{"-999", "gone"}
	got, _ := prepare(t, prep.Encode{}, train, table(1, "a", func(int) []float64 { return []float64{-999} }))
	expect(t, "the row", row(got, 0), 1.5)
}

func TestGenotypesKeepTheirCase(t *testing.T) {
	got, _ := prepare(t, prep.Encode{}, texts("AA", "Aa", "aa", "Aa "), texts("aa", "AA"))
	if names(got) != "t=AA,t=Aa,t=aa" {
		t.Fatalf("the columns are %s", names(got))
	}
	expect(t, "aa", row(got, 0), 0, 0, 1)
	expect(t, "AA", row(got, 1), 1, 0, 0)
}

func TestAColumnInAnotherUnitOrEmptyIsNamed(t *testing.T) {
	train := table(9, "share pay", func(i int) []float64 { return []float64{float64(i) / 10, 20000 + 9000.5*float64(i)} })
	train = train.WithTarget(&data.Target{Values: make([]float64, 9)})
	for want, cells := range map[string][]float64{
		"": {1.5, 9000}, "column share lies far from": {50, 45000}, "column pay lies far from": {0.5, 45}, "column pay is empty": {0.5, math.NaN()},
	} {
		_, notices := prepare(t, prep.Encode{}, train, table(3, "share pay", func(int) []float64 { return cells }))
		if !strings.Contains(notices, want) || want == "" && notices != "" {
			t.Errorf("%v gives the notices %q, want %q", cells, notices, want)
		}
	}
}

func TestManyCategoriesAreSparse(t *testing.T) {
	d := withText(skewed(1000), "town", func(i int) string { return fmt.Sprint("town", i%400) })
	if x := prepared(t, prep.Encode{}, d).X; x.Width() != 403 || x.Stored() > 4000 {
		t.Errorf("%d columns store %d values", x.Width(), x.Stored())
	}
}

func TestNumericIdentifiers(t *testing.T) {
	const n = 100
	random := rand.New(rand.NewPCG(1, 2))
	order := random.Perm(n)
	count, codes := func(i int) float64 { return float64(i + 1) }, func(int) float64 { return float64(random.IntN(1e8)) }
	for _, c := range []struct {
		name   string
		value  func(i int) float64
		notice string // empty for a column that is used silently
	}{
		{"id", count, "left out"},
		{"Zeile", count, "left out"},
		{"entry", func(i int) float64 { return float64(5000 + order[i]) }, "left out"},
		{"customerID", codes, "left out"},
		{"account_number", codes, "left out"},
		{"patient_id", func(i int) float64 { return float64(i / 3) }, "left out"},
		{"site_id", func(i int) float64 { return float64(i % 3) }, "is used"},
		{"column1", count, "is used"},
		{"time", count, ""},
		{"week_number", count, ""},
		{"x", count, ""},
		{"price", codes, ""},
		{"number_of_cells", codes, ""},
		{"paid", func(i int) float64 { return float64(i % 2) }, ""},
		{"mass_index", func(i int) float64 { return 20 + float64(i)/10 }, ""},
	} {
		d := table(n, c.name+" other", func(i int) []float64 { return []float64{c.value(i), random.Float64()} })
		got, notices := prepare(t, prep.Encode{}, d, d)
		if (names(got) == "other") != (c.notice == "left out") || !strings.Contains(notices, c.notice) || (notices == "") != (c.notice == "") {
			t.Errorf("%s: the columns are %s, with the notices %q", c.name, names(got), notices)
		}
		if got := prepared(t, prep.Encode{Keep: []string{c.name}}, d); got.X.Width() != 2 {
			t.Errorf("%s is not kept on request", c.name)
		}
	}
}

func TestACounterIsKnownInAFewOfItsRows(t *testing.T) {
	d := table(500, "", func(i int) []float64 { return []float64{float64(i), math.Sin(float64(i)), math.Cos(float64(i))} })
	if got, _ := prepare(t, prep.Encode{}, d.Subset([]int{3, 50, 77, 120, 121, 300, 404, 499}), d); names(got) != "2,3" {
		t.Errorf("the columns are %s", names(got))
	}
}

func TestALoneCounterIsAnAxisUnlessItIsCalledID(t *testing.T) {
	count := func(i int) []float64 { return []float64{float64(i)} }
	if got := prepared(t, prep.Encode{}, table(50, "n", count)); names(got) != "n" {
		t.Errorf("the columns are %s", names(got))
	}
	if _, err := (prep.Encode{}).Fit(t.Context(), table(50, "id", count)); !errors.Is(err, data.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}

func TestTextIsToldByItsContent(t *testing.T) {
	const leftOut, text, categories = "a,b,c", "a,b,c,t", "a,b,c,t="
	sentences := messages(100)
	bases := strings.NewReplacer("0", "ac", "1", "gt")
	for _, c := range []struct {
		cell func(i int) string
		want string
	}{
		{func(i int) string { return fmt.Sprintf("P-%04d", i) }, leftOut},
		{func(i int) string { return fmt.Sprintf("%032x", i*i) }, leftOut},
		{func(i int) string { return sentences[i] }, text},
		{func(i int) string { return sentences[i%10] }, text},
		{func(i int) string { return fmt.Sprint("今日はとても良い天気です", i) }, text},
		{func(i int) string { return bases.Replace(fmt.Sprintf("%020b", i)) }, text},
		{func(i int) string { return fmt.Sprint(i%6, " to 9 years of college") }, categories},
		{func(i int) string { return fmt.Sprint("new town", i%40) }, categories},
	} {
		got := names(prepared(t, prep.Encode{}, withText(skewed(100), "t", c.cell)))
		if got != c.want && (c.want != categories || !strings.HasPrefix(got, categories)) {
			t.Errorf("cells like %q give the columns %s", c.cell(1), got)
		}
	}
}

func TestAnIdentifierIsNotNeededToPredict(t *testing.T) {
	d := skewed(30)
	got, _ := prepare(t, prep.Encode{}, withText(d, "ref", func(i int) string { return fmt.Sprint("r", i) }), d)
	expectSame(t, prep.Encode{}, got, d)
}

func TestIdentifiersThatRepeatAreNamed(t *testing.T) {
	numbered := func(name string) *data.Set {
		return table(90, "a "+name, func(i int) []float64 { return []float64{float64(i) / 7, float64(i / 3)} })
	}
	coded := func(name string) *data.Set {
		return withText(skewed(90), name, func(i int) string { return fmt.Sprint("P", i/3) })
	}
	for name, want := range map[string]int{"patient_id": 1, "patient_no": 1, "Patient": 1, "zip_code": 0} {
		for _, d := range []*data.Set{numbered(name), coded(name)} {
			if _, notices := prepare(t, prep.Encode{}, d, d); len(prep.SharedIDs(d)) != want || !strings.Contains(notices, "identifier") {
				t.Errorf("%s: the shared ids are %v, and the notices %q", name, prep.SharedIDs(d), notices)
			}
		}
	}
}

func TestNewRowsMayHaveAnythingInAColumnThatWasEmpty(t *testing.T) {
	train := table(5, "a remark", func(i int) []float64 { return []float64{float64(i) / 7, math.NaN()} })
	later := withText(table(1, "a", func(int) []float64 { return []float64{0.5} }), "remark", func(int) string { return "late" })
	if d, notices := prepare(t, prep.Encode{}, train, later); names(d) != "a" || !strings.Contains(notices, "remark is empty") {
		t.Errorf("the columns are %s, and the notices %q", names(d), notices)
	}
}
