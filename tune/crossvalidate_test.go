package tune_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/svm"
	"github.com/kernfit/kernfit/table"
	"github.com/kernfit/kernfit/tune"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// square returns rows that are uniform on the unit square, with the target f.
func square(seed uint64, rows int, f func(x, y float64, random *rand.Rand) float64) *data.Set {
	random := rand.New(rand.NewPCG(seed, 0))
	x, target := make([]float64, 2*rows), &data.Target{Values: make([]float64, rows)}
	for i := range rows {
		x[2*i], x[2*i+1] = random.Float64(), random.Float64()
		target.Values[i] = f(x[2*i], x[2*i+1], random)
	}
	return &data.Set{X: must(data.NewDense(rows, 2, x)), Target: target}
}

// checkerboard has two classes on cells by cells squares.
func checkerboard(seed uint64, rows int, cells float64) *data.Set {
	return square(seed, rows, func(x, y float64, _ *rand.Rand) float64 { return float64((int(x*cells) + int(y*cells)) % 2) })
}

func ExampleCrossValidate() {
	held, err := tune.CrossValidate(context.Background(), svm.SVC{C: 100}, checkerboard(1, 400, 2), folds.Plan{})
	if err != nil {
		panic(err)
	}
	accuracy, _ := held.Score(metrics.Accuracy)
	fmt.Println(len(held.Rows), accuracy > 0.95)
	// Output: 400 true
}

func TestHeldOutPredictionsAreThoseOfSeparateFits(t *testing.T) {
	d, e := square(1, 200, func(x, y float64, _ *rand.Rand) float64 { return math.Sin(6*x) + y }), svm.SVR{Tol: 1e-6}
	d.Times = d.Target.Values
	held := must(tune.CrossValidate(t.Context(), e, d, folds.Plan{Count: 3}))
	if len(held.Rows) != 150 {
		t.Fatalf("%d rows were held out", len(held.Rows))
	}
	for k, split := range held.Splits {
		test := d.Subset(split.Test)
		p := must(must(e.Fit(t.Context(), d.Subset(split.Train))).Predict(t.Context(), test))
		for r, i := range split.Test {
			if at := slices.Index(held.Rows, i); held.Fold[at] != k || math.Abs(held.Prediction.Value[at]-p.Value[r]) > 1e-3 {
				t.Fatalf("row %d has %v from fold %d, want %v from fold %d", i, held.Prediction.Value[at], held.Fold[at], p.Value[r], k)
			}
		}
		if got, want := *held.FoldScores(metrics.RMSE)[k], must(metrics.RMSE.Score(p, test)); math.Abs(got-want) > 1e-3 {
			t.Errorf("fold %d scores %v, want %v", k, got, want)
		}
	}
}

func checkOnlyAIsWrong(t *testing.T, held *tune.HeldOut, want float64, calibrated bool) {
	t.Helper()
	p, k, lone := held.Prediction, len(held.Prediction.Classes), slices.Index(held.Truth.Target.Labels, "a")
	if got := must(held.Score(metrics.Accuracy)); got != want || len(held.Suspects()) > 0 {
		t.Errorf("accuracy is %v for %v, and the suspects are %v", got, want, held.Suspects())
	}
	if calibrated != (p.Probabilities != nil) || (calibrated && (len(p.Probabilities) != p.Rows*k || p.Probabilities[lone*k] != 0)) {
		t.Errorf("the probabilities are %v", p.Probabilities)
	}
	if _, err := held.Score(metrics.ROCArea); err != nil {
		t.Error(err)
	}
}

func TestLoneClassCV(t *testing.T) {
	svc := func(c float64) model.Estimator { return svm.SVC{C: c, Kernel: kernel.RBF{Gamma: 0.5}} }
	search := tune.Search{Candidates: []model.Estimator{svc(1), svc(10)}}
	for name, want := range map[string]float64{"train.csv": 40.0 / 41, "two-class.csv": 20.0 / 21} {
		d := must(table.Read(t.Context(), "../testdata/cases/lone-class-cv/"+name, table.Options{})).Set
		for seed := range uint64(5) {
			var notices []string
			ctx := job.WithNotices(t.Context(), func(message string) { notices = append(notices, message) })
			for _, e := range []model.Estimator{svc(10), search, calibrate.Calibrate{Base: svc(10), Seed: seed}} {
				_, calibrated := e.(calibrate.Calibrate)
				checkOnlyAIsWrong(t, must(tune.CrossValidate(ctx, e, d, folds.Plan{Seed: seed})), want, calibrated)
			}
			search.Seed = seed
			for _, c := range must(search.Fit(ctx, d)).Candidates {
				if c.Score != want {
					t.Errorf("%s: got the candidate %+v", name, c)
				}
			}
			if len(notices) != 4 || slices.ContainsFunc(notices, func(n string) bool { return !strings.Contains(n, "class a") }) {
				t.Errorf("%s: the notices are %q", name, notices)
			}
		}
	}
}

func TestANestedSearchOnRandomLabelsReportsChance(t *testing.T) {
	const sets = 10
	search := tune.Search{Candidates: []model.Estimator{svm.SVC{C: tune.Auto, Kernel: kernel.RBF{Gamma: tune.Auto}}}}
	var nested, flattered float64
	for seed := range uint64(sets) {
		d := square(seed, 60, func(_, _ float64, random *rand.Rand) float64 { return float64(random.IntN(2)) })
		nested += must(must(tune.CrossValidate(t.Context(), search, d, folds.Plan{})).Score(metrics.Accuracy)) / sets
		flattered += must(search.Fit(t.Context(), d)).Validation.Score / sets
	}
	if math.Abs(nested-0.5) > 0.06 || flattered <= nested {
		t.Errorf("accuracy is %.3f nested, and %.3f in the search", nested, flattered)
	}
}

// spy is an SVC that reports a prediction for a row of a group that it knows, or no later than one that it knows.
type spy struct {
	C    float64
	leak func()
}

type spyModel struct {
	model.Model
	spy
	seen *data.Set
}

func (spy) Task() model.Task { return model.Classification }

func (s spy) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	if d.Groups == nil && d.Times == nil {
		s.leak()
	}
	m, err := svm.SVC{C: s.C}.Train(ctx, d)
	s.C = cmp.Or(s.C, 1)
	return spyModel{m, s, d}, err
}

func (m spyModel) Estimator() model.Estimator { return m.spy }

func (m spyModel) Predict(ctx context.Context, d *data.Set, extras ...model.Extra) (*model.Prediction, error) {
	if slices.ContainsFunc(d.Groups, func(g string) bool { return slices.Contains(m.seen.Groups, g) }) ||
		(d.Times != nil && slices.Min(d.Times) <= slices.Max(m.seen.Times)) {
		m.leak()
	}
	return m.Model.Predict(ctx, d, extras...)
}

func TestInnerFoldsRespectGroupsAndTime(t *testing.T) {
	grouped, timed := checkerboard(1, 1500, 2), checkerboard(1, 1500, 2)
	for i := range grouped.Len() {
		grouped.Groups, timed.Times = append(grouped.Groups, strconv.Itoa(i%50)), append(timed.Times, float64(i%200))
	}
	inner := calibrate.Calibrate{Base: spy{tune.Auto, t.Fail}, Folds: 2}
	search := tune.Search{Candidates: []model.Estimator{pipeline.Pipeline{Estimator: inner}}, Metric: "log_loss", Folds: 3}
	for _, d := range []*data.Set{grouped, timed} {
		must(tune.CrossValidate(t.Context(), search, d, folds.Plan{Count: 2}))
	}
}

func TestSuspectsLeadWithTheFlippedLabels(t *testing.T) {
	d := checkerboard(1, 600, 2)
	var flipped []int
	for i := 0; len(flipped) < 8; i++ {
		if x := d.X.Row(i).Values; min(math.Abs(x[0]-0.5), math.Abs(x[1]-0.5)) > 0.15 {
			d.Target.Values[i], flipped = 1-d.Target.Values[i], append(flipped, i)
		}
	}
	for _, e := range []model.Estimator{svm.SVC{}, calibrate.Calibrate{Base: svm.SVC{}}, svm.SVR{}} {
		held := must(tune.CrossValidate(t.Context(), e, d, folds.Plan{}))
		for _, s := range held.Suspects()[:len(flipped)] {
			if !slices.Contains(flipped, held.Rows[s.Index]) {
				t.Errorf("%T: row %d is a leading suspect", e, held.Rows[s.Index])
			}
		}
	}
}
