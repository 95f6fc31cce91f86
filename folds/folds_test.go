package folds_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// classes returns distinct rows, with sizes[c] of them in the class that is letter number c.
func classes(sizes ...int) *data.Set {
	random, target := rand.New(rand.NewPCG(1, 2)), &data.Target{}
	var rows [][]float64
	for c, size := range sizes {
		for range size {
			rows, target.Labels = append(rows, []float64{random.NormFloat64(), random.NormFloat64()}), append(target.Labels, string(rune('a'+c)))
		}
	}
	d, _ := data.FromRows(rows)
	return d.WithTarget(target)
}

func perRow[T any](d *data.Set, cell func(i int) T) (cells []T) {
	for i := range d.Len() {
		cells = append(cells, cell(i))
	}
	return cells
}

func split(t *testing.T, plan folds.Plan, d *data.Set) (splits []model.Split, notices string) {
	t.Helper()
	ctx := job.WithNotices(t.Context(), func(message string) { notices += message + "\n" })
	splits, err := plan.Split(ctx, d, model.Classification)
	if err != nil {
		t.Fatal(err)
	}
	return splits, notices
}

// foldOf returns each row's fold, and checks that each split is the one fold against all others.
func foldOf(t *testing.T, d *data.Set, splits []model.Split) []int {
	t.Helper()
	fold := slices.Repeat([]int{-1}, d.Len())
	for k, s := range splits {
		for _, i := range s.Test {
			if fold[i] >= 0 {
				t.Fatalf("row %d is held out twice", i)
			}
			fold[i] = k
		}
	}
	for k, s := range splits {
		others := slices.DeleteFunc(perRow(d, func(i int) int { return i }), func(i int) bool { return fold[i] == k || fold[i] < 0 })
		if len(s.Test) == 0 || !slices.Equal(s.Train, others) {
			t.Fatalf("split %d is %v", k, s)
		}
	}
	return fold
}

func spread(splits []model.Split, counts func(i int) bool) int {
	var sizes []int
	for _, s := range splits {
		sizes = append(sizes, len(slices.DeleteFunc(slices.Clone(s.Test), func(i int) bool { return !counts(i) })))
	}
	return slices.Max(sizes) - slices.Min(sizes)
}

func ExamplePlan_Split() {
	d, _ := data.FromRows([][]float64{{3}, {1}, {4}, {1}, {5}, {9}})
	d.Target = &data.Target{Values: []float64{2, 7, 1, 8, 2, 8}}
	d.Times = []float64{2001, 2001, 2002, 2002, 2003, 2003}
	splits, err := folds.Plan{Count: 2}.Split(context.Background(), d, model.Regression)
	fmt.Println(splits, err)
	// Output: [{[0 1] [2 3]} {[0 1 2 3] [4 5]}] <nil>
}

func TestClassesAreSpreadEvenly(t *testing.T) {
	d := classes(53, 7, 2, 21)
	for seed := range uint64(10) {
		splits, notices := split(t, folds.Plan{Seed: seed}, d)
		if slices.Contains(foldOf(t, d, splits), -1) || len(splits) != 5 || notices != "" {
			t.Fatalf("got %v and the notices %q", splits, notices)
		}
		for _, class := range []string{"", "a", "b", "c", "d"} {
			if n := spread(splits, func(i int) bool { return strings.HasPrefix(d.Target.Labels[i], class) }); n > 1 {
				t.Errorf("folds differ by %d rows of class %q", n, class)
			}
		}
	}
}

func TestFoldsDependOnTheSeedAlone(t *testing.T) {
	for _, grouped := range []bool{false, true} {
		d := classes(30, 20, 10)
		if grouped {
			d.Groups = perRow(d, func(i int) string { return strconv.Itoa(i % 17) })
		}
		splits, _ := split(t, folds.Plan{}, d)
		want := foldOf(t, d, splits)
		if other, _ := split(t, folds.Plan{Seed: 1}, d); reflect.DeepEqual(other, splits) {
			t.Error("another seed gives the same folds")
		}
		changed := d.Subset(rand.New(rand.NewPCG(3, 4)).Perm(d.Len()))
		changed.X = changed.X.Affine([]float64{-1000, 0}, []float64{1e6, 1e-6})
		changed.Target = &data.Target{Values: perRow(changed, func(i int) float64 { return -float64(changed.Target.Labels[i][0]) })}
		splits, _ = split(t, folds.Plan{}, changed)
		for i, fold := range foldOf(t, changed, splits) {
			if fold != want[changed.ID(i)] {
				t.Fatalf("row order, units or class names moved row %d", changed.ID(i))
			}
		}
	}
}

func TestTinyDataGivesFewerFoldsAndNamesLoneClasses(t *testing.T) {
	splits, notices := split(t, folds.Plan{}, classes(1, 2))
	if len(splits) != 3 || !strings.Contains(notices, "only 3 folds") || !strings.Contains(notices, "class a (1 row)") || strings.Contains(notices, "class b") {
		t.Errorf("got %v and the notices %q", splits, notices)
	}
}

func TestWeightsAreEvenedOutAndZeroLeavesARowOut(t *testing.T) {
	d := classes(30, 30)
	d.Weights = perRow(d, func(i int) float64 { return []float64{0, 1, 1, 1, 1, 100}[i%6] })
	splits, _ := split(t, folds.Plan{}, d)
	for i, fold := range foldOf(t, d, splits) {
		if (fold < 0) != (d.Weights[i] == 0) {
			t.Errorf("row %d of weight %v is in fold %d", i, d.Weights[i], fold)
		}
	}
	if n := spread(splits, func(i int) bool { return d.Weights[i] == 100 }); n > 0 {
		t.Errorf("folds differ by %d heavy rows", n)
	}
}

func TestGroupsStayWholeAndClassesEven(t *testing.T) {
	d := classes(200, 20)
	d.Groups = perRow(d, func(i int) string { return strconv.Itoa(i / 4) })
	splits, _ := split(t, folds.Plan{}, d)
	fold := foldOf(t, d, splits)
	for i := range fold {
		if fold[i] != fold[i/4*4] {
			t.Fatalf("group %s is divided", d.Groups[i])
		}
	}
	if n := spread(splits, func(i int) bool { return d.Target.Labels[i] == "b" }); n > 0 {
		t.Errorf("folds differ by %d rows of the rare class", n)
	}
}

func TestCopiesStayWithTheirOriginal(t *testing.T) {
	d := classes(90, 10)
	rows := perRow(d, func(i int) int { return i })
	oversampled := d.Subset(slices.Concat(rows, slices.Repeat(rows[90:], 8)))
	splits, notices := split(t, folds.Plan{}, oversampled)
	fold := foldOf(t, oversampled, splits)
	for i := range fold {
		if fold[i] != fold[oversampled.ID(i)] {
			t.Fatalf("row %d and its copy are in different folds", oversampled.ID(i))
		}
	}
	if !strings.Contains(notices, "80 of 180 rows are copies") {
		t.Errorf("the notices are %q", notices)
	}
}

func TestTheCountsOfOneKindOfRowStayTogether(t *testing.T) {
	var rows [][]float64
	outcome := &data.Target{}
	for i := range 20 {
		rows, outcome.Labels = append(rows, []float64{float64(i / 2)}), append(outcome.Labels, []string{"ill", "well"}[i%2])
	}
	d, _ := data.FromRows(rows)
	d.Target, d.Weights = outcome, perRow(d, func(i int) float64 { return float64(10 + i) })
	splits, _ := split(t, folds.Plan{}, d)
	for i, fold := 0, foldOf(t, d, splits); i < len(fold); i += 2 {
		if fold[i] != fold[i+1] {
			t.Errorf("the ill and the well of kind %d are in different folds", i/2)
		}
	}
}

func TestRowsThatRepeatByChanceAreParted(t *testing.T) {
	// Were equal rows kept together, no model could predict any of them.
	var rows [][]float64
	xor := &data.Target{}
	for i := range 200 {
		rows, xor.Values = append(rows, []float64{float64(i % 2), float64(i / 2 % 2)}), append(xor.Values, float64((i+i/2)%2))
	}
	d, _ := data.FromRows(rows)
	splits, _ := split(t, folds.Plan{}, d.WithTarget(xor))
	if n := spread(splits, func(i int) bool { return i%4 == 0 }); n > 12 {
		t.Errorf("folds differ by %d of 50 equal rows", n)
	}
}

func TestTimeRunsForwardAndEqualTimesStayTogether(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, moments := range []int{2, 3, 6, 40, 1000} {
		d := classes(100, 140)
		d.Times = perRow(d, func(int) float64 { return float64(random.IntN(moments)) })
		splits, _ := split(t, folds.Plan{}, d)
		if len(splits) != min(5, moments-1) {
			t.Fatalf("%d times give %d folds", moments, len(splits))
		}
		seen := len(splits[0].Train)
		for _, s := range splits {
			if slices.Max(d.Subset(s.Train).Times) >= slices.Min(d.Subset(s.Test).Times) || len(s.Train) != seen {
				t.Errorf("with %d times, a fold does not learn from exactly the rows before it", moments)
			}
			seen += len(s.Test)
		}
		if n := spread(splits, func(int) bool { return true }); seen != d.Len() || (moments == 1000 && n > 3) {
			t.Errorf("with %d times, folds cover %d rows and differ by %d", moments, seen, n)
		}
	}
}

func TestEveryStartOfAShuffleIsFair(t *testing.T) {
	d := classes(900, 98, 2)
	order, err := folds.Plan{}.Shuffle(d, model.Classification)
	if err != nil {
		t.Fatal(err)
	}
	for _, size := range []int{3, 50, 500, 1000} {
		count := map[string]float64{}
		for _, i := range order[:size] {
			count[d.Target.Labels[i]]++
		}
		if count["c"] == 0 || math.Abs(count["b"]-0.098*float64(size)) > 1 {
			t.Errorf("the first %d rows hold %v", size, count)
		}
	}
}

func TestBadInputIsRefusedByName(t *testing.T) {
	for want, spoil := range map[string]func(*data.Set, *folds.Plan){
		"at least 2":                  func(_ *data.Set, p *folds.Plan) { p.Count = 1 },
		"at least 2 rows":             func(d *data.Set, _ *folds.Plan) { d.Weights = []float64{1, 0, 0} },
		"at least 2 groups":           func(d *data.Set, _ *folds.Plan) { d.Groups = []string{"x", "x", "x"} },
		"row 2: the group is missing": func(d *data.Set, _ *folds.Plan) { d.Groups = []string{"x", "", "y"} },
		"2 different times":           func(d *data.Set, _ *folds.Plan) { d.Times = []float64{1, 1, 1} },
		"row 3: the time is missing":  func(d *data.Set, _ *folds.Plan) { d.Times = []float64{1, 2, math.NaN()} },
		"each of the 3 rows":          func(d *data.Set, _ *folds.Plan) { d.Times = []float64{1} },
		"has both":                    func(d *data.Set, _ *folds.Plan) { d.Times, d.Groups = make([]float64, 3), make([]string, 3) },
		"too many":                    func(d *data.Set, p *folds.Plan) { *d, p.Count = *classes(20000), 20000 },
	} {
		d, plan := classes(2, 1), folds.Plan{}
		spoil(d, &plan)
		if _, err := plan.Split(t.Context(), d, model.Classification); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
