package kernfit_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// orders has three numbers with gaps, and categories in mixed spellings. Its target has so many classes, or is a number.
func orders(t testing.TB, rows, classes, towns int) *data.Set {
	t.Helper()
	type order struct {
		Price, Weight, Days float64
		Carrier, Town       string
		Y                   float64
	}
	random, all := rand.New(rand.NewPCG(1, 2)), make([]order, rows)
	for i := range all {
		o := order{100 + 30*random.NormFloat64(), random.ExpFloat64(), random.Float64(), []string{"Air  Mail", "ROAD", "éclair", ""}[i%4], fmt.Sprint("Town", i%towns), 0}
		if o.Y = o.Price/30 + o.Weight + float64(i%2); classes > 0 {
			o.Y = float64(int(o.Y) % classes)
		}
		if i%7 == 0 {
			o.Weight = math.NaN()
		}
		all[i] = o
	}
	d, err := data.FromStructs(all, "Y")
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func fitted(t testing.TB, spec string, d *data.Set) model.Model {
	t.Helper()
	m, err := kernfit.Fit(t.Context(), spec, d)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func textOf(d *data.Set, i int) (cells []string) {
	for _, column := range d.Text {
		cells = append(cells, column.Values[i])
	}
	return cells
}

// differ compares all that two predictions of one row hold.
func differ(a, b *model.Prediction) bool {
	numbers := func(p *model.Prediction) [][]float64 {
		return [][]float64{p.Score, p.ClassScores, p.Pairwise, p.Probabilities, p.Value, p.SD, p.Lower, p.Upper}
	}
	near := func(x, y []float64) bool {
		return slices.EqualFunc(x, y, func(x, y float64) bool { return math.Abs(x-y) < 1e-7 })
	}
	return a.Rows != b.Rows || !slices.Equal(a.Class, b.Class) || !slices.Equal(a.Novel, b.Novel) || !slices.EqualFunc(numbers(a), numbers(b), near)
}

func TestPredictorAgreesWithPredictAndDoesNotAllocate(t *testing.T) {
	for _, c := range []struct {
		spec           string
		classes, towns int
		allocates      bool
	}{
		{"svc", 2, 3, false}, {"nusvc(nu=0.2)", 3, 3, false}, {"svc(kernel=linear)", 3, 3, false}, {"ovr(svc)", 3, 3, false},
		{"svc(c={1,10})", 2, 3, false}, {"svc(c=0.001, kernel=linear)", 2, 140, false}, {"standardize | centroid", 2, 140, false},
		{"calibrate(svc)", 2, 3, false}, {"calibrate(standardize | svc)", 3, 3, false}, {"ovr(calibrate(svc))", 3, 3, false},
		{"logistic", 2, 3, false}, {"logistic", 3, 3, false}, {"centroid", 3, 3, false}, {"norma", 2, 3, false},
		{"", 3, 3, false}, {"", 0, 3, false}, {"reduce(svc, terms=20)", 2, 3, false},
		{"svr", 0, 3, false}, {"calibrate(ridge)", 0, 3, false}, {"ridge(kernel=rbf(on=Price) * matern + linear)", 0, 3, false},
		{"tame | ridge", 0, 3, false}, {"whiten | svr", 0, 3, false}, {"standardize | polynomial | ridge(kernel=linear)", 0, 3, false},
		{"oneclass", 0, 3, false}, {"svdd", 0, 3, false}, {"standardize | svdd(kernel=linear)", 0, 3, false}, {"calibrate(oneclass)", 0, 3, false},
		{"gp", 0, 3, true}, {"svr(kernel=chi2)", 0, 3, true}, {"svdd(kernel=normalize(poly) + periodic(on=Days))", 0, 3, true},
	} {
		t.Run(fmt.Sprintf("%s, %d classes, %d towns", c.spec, c.classes, c.towns), func(t *testing.T) {
			d := orders(t, max(120, 10*c.towns), c.classes, c.towns)
			m := fitted(t, c.spec, d)
			predictor, rows := model.NewPredictor(m), make([][]string, 30)
			if err := predictor.Expect([]string{"Price", "Weight", "Days"}, []string{"Carrier", "Town"}); err != nil {
				t.Fatal(err)
			}
			for i := range rows {
				rows[i] = textOf(d, i)
				got, err := predictor.Predict(t.Context(), d.X.Row(i).Values, rows[i]...)
				want, wantErr := m.Predict(t.Context(), d.Slice(i, i+1))
				if err != nil || wantErr != nil || differ(got, want) {
					t.Fatalf("row %d: %+v, %v; Predict gives %+v, %v", i, got, err, want, wantErr)
				}
			}
			allocations := testing.AllocsPerRun(2, func() {
				for i, text := range rows {
					_, _ = predictor.Predict(t.Context(), d.X.Row(i).Values, text[0], text[1]) // checked above
				}
			})
			if allocations > 0 && !c.allocates {
				t.Errorf("%d rows took %v allocations", len(rows), allocations)
			}
		})
	}
}

func TestPredictorTakesFreeText(t *testing.T) {
	var messages []map[string]string
	for i := range 60 {
		label := []string{"prize", "lunch"}[i%2]
		messages = append(messages, map[string]string{"text": fmt.Sprintf("Call me at %d about the %s on day %d, please", i, label, i%5), "label": label, "by": []string{"sms", "mail", "app"}[i%3]})
	}
	d, _ := data.FromMaps(messages, "label")
	for _, spec := range []string{"tfidf | svc(kernel=linear)", "calibrate(tfidf | svc)", "svc(kernel=normalize(subsequence(k=3, on=text)) + rbf)"} {
		m := fitted(t, spec, d)
		predict := model.ForRows(m)
		for i := range 4 {
			want, err := m.Predict(t.Context(), d.Slice(i, i+1))
			if got := predict(data.Vector{}, textOf(d, i)); err != nil || differ(got, want) {
				t.Errorf("%s, row %d: %+v; Predict gives %+v, %v", spec, i, got, want, err)
			}
		}
	}
}

func TestPredictorTakesSparseRows(t *testing.T) {
	for _, width := range []int{1000, 1 << 30} { // the wider rows are narrowed first
		testSparseRows(t, width)
	}
}

func testSparseRows(t *testing.T, width int) {
	x, _ := data.NewSparse(width, []int{0, 2, 3, 5, 6}, []int32{0, 999, 0, 5, 700, 5}, []float64{1, 2, 3, 1, 1, 2})
	d := &data.Set{X: x, Numbering: data.FromOne, Target: &data.Target{Values: []float64{0, 0, 1, 1}}}
	for _, spec := range []string{"svc", "svc(kernel=linear)", "standardize | svc(kernel=rbf(gamma=0.1))"} {
		m := fitted(t, spec, d)
		predictor := model.NewPredictor(m)
		for _, row := range []data.Vector{x.Row(0), x.Row(2), {}, {Index: []int32{5, 2000}, Values: []float64{1, 1}}} {
			one, _ := data.NewSparse(width+2000, []int{0, len(row.Index)}, row.Index, row.Values)
			want, _ := m.Predict(t.Context(), &data.Set{X: one, Numbering: data.FromOne})
			if got, err := predictor.PredictSparse(t.Context(), row.Index, row.Values); err != nil || differ(got, want) {
				t.Errorf("%s at %v: %+v, %v; Predict gives %+v", spec, row, got, err, want)
			}
		}
		if n := testing.AllocsPerRun(2, func() { _, _ = predictor.PredictSparse(t.Context(), []int32{5, 9}, []float64{1, 2}) }); n > 0 {
			t.Errorf("%s: a row took %v allocations", spec, n)
		}
		if _, err := predictor.PredictSparse(t.Context(), []int32{9, 5}, []float64{1, 2}); !errors.Is(err, data.ErrInvalid) {
			t.Errorf("%s: indices out of order give %v", spec, err)
		}
	}
}

func TestPredictorSaysWhatPredictWould(t *testing.T) {
	predictor := model.NewPredictor(fitted(t, "svc", orders(t, 60, 2, 3)))
	var notice string
	ctx := job.WithNotices(t.Context(), func(message string) { notice = message })
	if _, err := predictor.Predict(ctx, []float64{1, 2, 3}, "Pigeon", "town1"); err != nil || !strings.Contains(notice, `"pigeon"`) {
		t.Errorf("an unseen category gives %v, and the notice %q", err, notice)
	}
	_, infinite := predictor.Predict(ctx, []float64{1, math.Inf(1), 3}, "road", "town1")
	_, negative := model.NewPredictor(fitted(t, "svc(kernel=chi2)", orders(t, 60, 2, 3))).Predict(ctx, []float64{1, -2, 3}, "road", "town1")
	_, short := predictor.Predict(ctx, []float64{1, 2}, "road", "town1")
	_, none := model.NewPredictor(nil).Predict(ctx, nil)
	for want, err := range map[string]error{
		"has no model":           none,
		"takes no negative":      negative,
		"column Weight":          infinite,
		"needs 3 and 2":          short,
		"no numeric column Days": predictor.Expect([]string{"Price", "Weight"}, []string{"Carrier", "Town"}),
		"Town is named twice":    predictor.Expect([]string{"Price", "Weight", "Days"}, []string{"Town", "Town"}),
	} {
		if !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPredictorsShareAModelAndTakeColumnsInTheirOwnOrder(t *testing.T) {
	d := orders(t, 90, 3, 3)
	m := fitted(t, "calibrate(svc)", d)
	want, _ := m.Predict(t.Context(), d)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			predictor := model.NewPredictor(m)
			err := predictor.Expect([]string{"Days", "unused", "Price", "Weight"}, []string{"Town", "Carrier"})
			for i := 0; i < d.Len() && err == nil; i++ {
				var p *model.Prediction
				x, text := d.X.Row(i).Values, textOf(d, i)
				if p, err = predictor.Predict(t.Context(), []float64{x[2], 7, x[0], x[1]}, text[1], text[0]); err == nil && math.Abs(p.Probabilities[0]-want.Probabilities[3*i]) > 1e-7 {
					err = fmt.Errorf("row %d has the probabilities %v", i, p.Probabilities)
				}
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}
