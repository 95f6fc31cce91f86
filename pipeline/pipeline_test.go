package pipeline_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/modeltest"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/svm"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// mixed has an id, a number with gaps, a constant, a date, a category and free text.
func mixed(n int) *data.Set {
	random := rand.New(rand.NewPCG(1, 2))
	var rows [][]float64
	var kinds, notes, labels []string
	for i := range n {
		class := i % 2
		size := float64(2*class) + random.NormFloat64()
		if i%9 == 4 {
			size = math.NaN()
		}
		rows = append(rows, []float64{float64(i + 1), size, 0.1, float64(19000 + random.IntN(400))})
		kinds = append(kinds, []string{"oak", "ash", "elm"}[class+random.IntN(2)])
		notes = append(notes, fmt.Sprintf("lot %d was %s on arrival", random.IntN(1000), []string{"cracked", "smooth"}[class]))
		labels = append(labels, []string{"fail", "pass"}[class])
	}
	d := must(data.FromRows(rows)).WithTarget(&data.Target{Labels: labels})
	d.Columns = []data.Column{{Name: "id"}, {Name: "size"}, {Name: "rate"}, {Name: "day", Kind: data.Date}}
	d.Text = []data.TextColumn{{Name: "wood", Values: kinds}, {Name: "note", Values: notes}}
	return d
}

func clean(n int) *data.Set {
	random := rand.New(rand.NewPCG(1, 2))
	rows, labels := make([][]float64, n), make([]string, n)
	for i := range rows {
		for range 57 {
			rows[i] = append(rows[i], float64(i%2)/3+random.NormFloat64())
		}
		labels[i] = "ab"[i%2:][:1]
	}
	return must(data.FromRows(rows)).WithTarget(&data.Target{Labels: labels})
}

// squares is a feature map that can be saved.
type squares struct{}

func (squares) Features(x []float64) []float64 { return append(x, x[0]*x[0]) }

func init() { model.Register("test.squares", squares{}) }

func TestContracts(t *testing.T) {
	for _, c := range []struct {
		steps     []prep.Step
		estimator model.Estimator
		dependsOn modeltest.Dependence
	}{
		{nil, svm.SVC{}, 0},
		{nil, svm.OneClass{}, 0},
		{[]prep.Step{prep.Raw{}}, svm.SVC{}, modeltest.Units},
		{[]prep.Step{prep.Center{}}, svm.SVC{Kernel: kernel.Poly{}}, modeltest.Units},
		{[]prep.Step{prep.Standardize{}}, svm.SVR{}, 0},
		{[]prep.Step{prep.Range{}}, svm.OneClass{}, 0},
		{[]prep.Step{prep.Tame{}}, svm.SVC{}, 0},
		{[]prep.Step{prep.Whiten{}}, svm.SVC{}, 0},
		{[]prep.Step{prep.ICA{}}, svm.SVC{}, 0},
		{[]prep.Step{prep.Standardize{}, prep.Polynomial{}}, svm.SVC{}, 0},
		{[]prep.Step{prep.Standardize{}, prep.Map{With: squares{}}}, svm.SVC{}, 0},
	} {
		p := pipeline.Pipeline{Steps: c.steps, Estimator: c.estimator}
		if err := modeltest.Check(p, modeltest.Options{DependsOn: c.dependsOn, FillsMissing: true}); err != nil {
			t.Errorf("%#v: %v", p, err)
		}
	}
}

func TestContractsOnAMixedTable(t *testing.T) {
	d := mixed(90)
	d = d.WithX(d.X.Select([]int{1, 2, 3}), d.Columns[1:]) // a change of units would make the id a measurement
	p := pipeline.Pipeline{Steps: []prep.Step{prep.Encode{Flag: []string{"size"}}, prep.Standardize{}}, Estimator: svm.SVC{}}
	if err := modeltest.Check(p, modeltest.Options{Data: d, FillsMissing: true}); err != nil {
		t.Error(err)
	}
}

func TestWrittenStepsSurviveSaving(t *testing.T) {
	d := mixed(40)
	steps := []prep.Step{prep.Encode{Keep: []string{"id"}}, prep.TFIDF{Chars: new(0), On: []string{"wood"}}, prep.Tame{}}
	m := must(pipeline.Pipeline{Steps: steps, Estimator: svm.SVC{}}.Fit(t.Context(), d))
	var file bytes.Buffer
	if err := model.Save(&file, m); err != nil {
		t.Fatal(err)
	}
	refitted := must(must(model.Load(&file)).Estimator().Train(t.Context(), d))
	if !slices.Equal(must(refitted.Predict(t.Context(), d)).Score, must(m.Predict(t.Context(), d)).Score) {
		t.Error("the saved settings give another model")
	}
	for _, name := range []string{"id", "wood:oak", "note:cracked", "note~rac"} {
		if !slices.ContainsFunc(m.Inner.Summary().Input.Columns, func(c data.Column) bool { return c.Name == name }) {
			t.Errorf("the inner model has no column %s", name)
		}
	}
}

// spy is a classifier that shows the rows which it is given.
type spy struct{ see func(*data.Set) }

func (spy) Task() model.Task { return model.Classification }

func (s spy) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	s.see(d)
	return svm.SVC{}.Train(ctx, d)
}

func TestOnlyWrittenStepsMarkRowsAsPrepared(t *testing.T) {
	for _, c := range []struct {
		steps []prep.Step
		want  bool
	}{{nil, false}, {[]prep.Step{prep.Encode{}}, false}, {[]prep.Step{prep.Raw{}}, true}} {
		must(pipeline.Pipeline{Steps: c.steps, Estimator: spy{func(d *data.Set) {
			if d.Prepared != c.want || len(d.Text) > 0 {
				t.Errorf("after %#v, Prepared is %v and %d text columns are left", c.steps, d.Prepared, len(d.Text))
			}
		}}}.Fit(t.Context(), mixed(30)))
	}
}

// lastWords is a string kernel: 1 where two notes end alike.
type lastWords struct{}

func (lastWords) ReadsText() []string { return nil }

func (lastWords) Eval(x, y data.Row) float64 {
	if slices.Equal(strings.Fields(x.Text)[2:], strings.Fields(y.Text)[2:]) {
		return 1
	}
	return 0
}

func TestAStringKernelGetsItsTextThroughWrappers(t *testing.T) {
	d := mixed(40)
	m := must(pipeline.Pipeline{Estimator: calibrate.Calibrate{Base: svm.SVC{Kernel: lastWords{}}}}.Fit(t.Context(), d))
	p := must(m.Predict(t.Context(), d))
	for i, want := range d.Target.Labels {
		if p.Label(i) != want {
			t.Fatalf("row %d is %s, want %s", i, p.Label(i), want)
		}
	}
}

func TestAnythingThatNeverVariedRaisesTheAlarmWhenItMoves(t *testing.T) {
	d := mixed(200)
	d.Text = d.Text[:1]
	test := must(data.FromRows([][]float64{{0, 1, 0.1, 19200}, {0, 1, 0.1001, 19200}, {0, 1, 0.1, 19200}}))
	test.Columns, test.Text = d.Columns, []data.TextColumn{{Name: "wood", Values: []string{"ash", "ash", "teak"}}}
	for _, steps := range [][]prep.Step{nil, {prep.Standardize{}}, {prep.Range{}}, {prep.Tame{}}, {prep.Whiten{}}} {
		m := must(pipeline.Pipeline{Steps: steps, Estimator: svm.OneClass{Nu: 0.2}}.Fit(t.Context(), d))
		if novel := must(m.Predict(t.Context(), test)).Novel; !slices.Equal(novel, []bool{false, true, true}) {
			t.Errorf("after %#v, a usual row, a moved constant and a new category are novel: %v", steps, novel)
		}
	}
}

// idle is a model that does no work, so that a benchmark times the pipeline alone.
type idle struct{ model.Model }

func (idle) Task() model.Task                                      { return model.Classification }
func (idle) Train(context.Context, *data.Set) (model.Model, error) { return idle{}, nil }

func BenchmarkCleanRows(b *testing.B) {
	d, p := clean(3600), pipeline.Pipeline{Estimator: idle{}}
	b.Run("fit", func(b *testing.B) {
		for b.Loop() {
			must(p.Fit(b.Context(), d))
		}
	})
	b.Run("prepare", func(b *testing.B) {
		m, test := must(p.Fit(b.Context(), d)), clean(1000)
		for b.Loop() {
			must(m.Prepare(b.Context(), test))
		}
	})
}
