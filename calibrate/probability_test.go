package calibrate_test

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/svm"
	"github.com/kernfit/kernfit/table"
)

// posterior returns the true probabilities for rows of [clouds].
func posterior(d *data.Set, sizes []int) (all []float64) {
	for i := range d.Len() {
		p := make([]float64, len(sizes))
		for c, size := range sizes {
			x, y := centre(c)
			p[c] = float64(size) * math.Exp(-d.X.Row(i).SquaredDistance(data.Vector{Values: []float64{x, y}})/2)
		}
		all = append(all, floats.ScaleTo(p, 1/floats.Sum(p), p)...)
	}
	return all
}

func checkLikeliest(t *testing.T, p *model.Prediction) {
	t.Helper()
	for i, class := range p.Class {
		row := p.Probabilities[i*len(p.Classes):][:len(p.Classes)]
		if row[class] != slices.Max(row) || slices.Min(row) < 0 || row[class] > 1 || math.Abs(floats.Sum(row)-1) > 1e-9 {
			t.Fatalf("row %d has class %d and the probabilities %v", i, class, row)
		}
	}
}

func checkMonotone(t *testing.T, p *model.Prediction) {
	t.Helper()
	for i := range p.Rows {
		for j := range i {
			if cmp.Compare(p.Score[i], p.Score[j])*cmp.Compare(p.Probabilities[2*i+1], p.Probabilities[2*j+1]) < 0 {
				t.Fatalf("the probability falls as the score rises, between rows %d and %d", i, j)
			}
		}
	}
}

func TestProbabilitiesAreNearTheTruthAndCostNoAccuracy(t *testing.T) {
	linear := svm.SVC{Kernel: kernel.Linear{}}
	for _, sizes := range [][]int{{500, 500}, {1000, 80}, {600, 300, 100}, slices.Repeat([]int{150}, 9)} {
		for b, base := range []model.Estimator{linear, svm.SVC{}, multiclass.OneVsRest{Base: svm.SVC{}}} {
			train, test := clouds(1, sizes...), clouds(2, sizes...)
			p := predict(t, calibrate.Calibrate{Base: base}, train, test)
			checkLikeliest(t, p)
			if gap := floats.Distance(p.Probabilities, posterior(test, sizes), 1) / 2 / float64(p.Rows); gap > 0.12 || (b == 0 && gap > 0.05) {
				t.Errorf("%T on %v: a mean of %.3f of the probability is misplaced", base, sizes, gap)
			}
			if ours, plain := must(metrics.Accuracy.Score(p, test)), must(metrics.Accuracy.Score(predict(t, base, train, test), test)); ours < plain-0.01 {
				t.Errorf("%T on %v: accuracy fell from %.3f to %.3f", base, sizes, plain, ours)
			}
		}
	}
}

func TestProbaVsLabel(t *testing.T) {
	read := func(name string, noTarget bool) *data.Set {
		return must(table.Read(t.Context(), "../testdata/cases/proba-vs-label/"+name, table.Options{NoTarget: noTarget})).Set
	}
	tiny, skewed, grid := read("tiny.csv", false), read("skewed.csv", false), read("grid.csv", true)
	_, _, expected := read("expected.csv", true).X.Arrays()
	for seed := range uint64(5) {
		c := calibrate.Calibrate{Base: svm.SVC{C: 1, Kernel: kernel.RBF{Gamma: 0.5}}, Seed: seed}
		a, b := predict(t, c, tiny, tiny), predict(t, c, skewed, grid)
		for p, want := range map[*model.Prediction][]float64{a: {-1, -1, -0.3625, -1, 0.1245, 0.9328, 1, 1}, b: expected} {
			checkLikeliest(t, p)
			checkMonotone(t, p)
			if floats.Distance(p.Score, want, math.Inf(1)) > 0.005 {
				t.Errorf("seed %d: the scores are %v, want %v", seed, p.Score, want)
			}
		}
		if must(metrics.Accuracy.Score(a, tiny)) != 1 || floats.Count(func(s float64) bool { return s > 0 }, b.Score) != 107 {
			t.Errorf("seed %d: the labels are %v, or not 107 scores are positive", seed, a.Class)
		}
	}
}

func TestTinyAndLoneClassesKeepTheirRows(t *testing.T) {
	for _, sizes := range [][]int{{1, 1}, {1, 20}, {2, 2}, {1, 1, 1}, {1, 20, 20}, {2, 3, 200}} {
		d := clouds(1, sizes...)
		_, _, x := d.X.Arrays()
		for i, c := range d.Target.Values {
			x[2*i] += 20 * c
		}
		p := predict(t, calibrate.Calibrate{Base: svm.SVC{C: 100, Kernel: kernel.RBF{Gamma: 0.01}}}, d, d)
		checkLikeliest(t, p)
		if accuracy := must(metrics.Accuracy.Score(p, d)); accuracy < 1 || p.Probabilities[0] > 0.95 {
			t.Errorf("%v: accuracy is %v, and the first row has %v", sizes, accuracy, p.Probabilities[:len(sizes)])
		}
	}
}

func TestAFoldThatCannotBeFittedIsLeftOut(t *testing.T) {
	d, notices := clouds(1, 2, 6), ""
	ctx := job.WithNotices(t.Context(), func(message string) { notices += message })
	m := must(calibrate.Calibrate{Base: svm.NuSVC{Nu: 0.45}}.Fit(ctx, d))
	if checkLikeliest(t, must(m.Predict(ctx, d))); !strings.Contains(notices, "of the folds only") {
		t.Errorf("the notices are %q", notices)
	}
}

func TestUselessInputsGiveTheClassShares(t *testing.T) {
	d := clouds(1, 1000)
	for i := range 200 {
		d.Target.Values[i] = 1
	}
	p := predict(t, calibrate.Calibrate{Base: svm.SVC{ClassWeight: multiclass.Weight{Balanced: true}}}, d, clouds(2, 200))
	for i := range p.Rows {
		if math.Abs(p.Probabilities[2*i+1]-0.2) > 0.1 {
			t.Fatalf("row %d has probability %v", i, p.Probabilities[2*i+1])
		}
	}
}

func TestBatchesOfManyClassesAgree(t *testing.T) {
	const classes = 100
	m := must(calibrate.Calibrate{Base: svm.SVC{}}.Fit(t.Context(), clouds(1, slices.Repeat([]int{2}, classes)...)))
	d := clouds(2, slices.Repeat([]int{9}, classes)...)
	batched, whole := must(m.Predict(t.Context(), d)), must(m.Predict(t.Context(), d, model.Pairwise))
	if !slices.Equal(batched.Probabilities, whole.Probabilities) || !slices.Equal(batched.Class, whole.Class) || batched.Pairwise != nil {
		t.Error("predicting in batches changes the result")
	}
}
