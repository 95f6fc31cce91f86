package pipeline_test

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/svm"
	"github.com/kernfit/kernfit/table"
)

// A folder is a standardised SVM fitted to the train.csv of a case.
type folder struct {
	ctx     context.Context
	path    string
	model   model.Model
	notices string
}

func fitCase(t *testing.T, name string, gamma float64) *folder {
	f := &folder{path: filepath.Join("../testdata/cases", name)}
	f.ctx = job.WithNotices(t.Context(), func(message string) { f.notices += message + "\n" })
	p := pipeline.Pipeline{Steps: []prep.Step{prep.Standardize{}}, Estimator: svm.SVC{C: 1, Kernel: kernel.RBF{Gamma: gamma}}}
	f.model = must(p.Fit(f.ctx, f.read("train.csv", table.Options{})))
	return f
}

func (f *folder) read(file string, options table.Options) *data.Set {
	return must(table.Read(f.ctx, filepath.Join(f.path, file), options)).Set
}

func (f *folder) predict(file string) (*model.Prediction, error) {
	return f.model.Predict(f.ctx, f.read(file, table.Options{NoTarget: true}))
}

func (f *folder) expect(t *testing.T, p *model.Prediction, tolerance float64) {
	t.Helper()
	want := f.read("expected.csv", table.Options{})
	for i := range want.Len() {
		if score := want.X.Row(i).At(0); p.Label(i) != want.Target.Label(i) || math.Abs(p.Score[i]-score) > tolerance {
			t.Errorf("row %d is %s at %v, want %s at %v", i+1, p.Label(i), p.Score[i], want.Target.Label(i), score)
		}
	}
}

func TestConstantColumn(t *testing.T) {
	f := fitCase(t, "constant-column", 0.5)
	p := must(f.predict("test.csv"))
	f.expect(t, p, 0.01)
	if !floats.EqualApprox(p.Score, slices.Repeat(p.Score[:4], 3), 1e-9) {
		t.Errorf("the constant columns move the scores: %v", p.Score)
	}
	if !strings.Contains(f.notices, "rate, setting") {
		t.Errorf("the notices are %q", f.notices)
	}
}

func TestMissingAndCategories(t *testing.T) {
	f := fitCase(t, "missing-and-categories", 0.2)
	p := must(f.predict("test.csv"))
	f.expect(t, p, 0.005)
	if !strings.Contains(f.notices, "glass") {
		t.Errorf("the notices are %q", f.notices)
	}
	if reordered := must(f.predict("test-reordered.csv")); !slices.Equal(reordered.Score, p.Score) {
		t.Errorf("other columns give %v, not %v", reordered.Score, p.Score)
	}
	if _, err := f.predict("test-no-temp.csv"); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "temp") {
		t.Errorf("without temp: %v", err)
	}
}
