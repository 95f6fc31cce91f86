package pipeline_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/libsvm"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/svm"
)

func TestEmptyColumnsCostAndChangeNothing(t *testing.T) {
	// The indices are multiples of stride. Those of the training rows are odd.
	rows := func(stride, step int) *data.Set {
		var text strings.Builder
		for i := range 40 {
			fmt.Fprintf(&text, "%d %d:%d %d:0.5 %d:%d\n", i%2, stride, i%2+i%3, stride*(3+step*(i%4)), stride*(11+step*(i%5)), 1+i%7)
		}
		return must(libsvm.ReadText(t.Context(), strings.NewReader(text.String()), "rows"))
	}
	for _, p := range []pipeline.Pipeline{
		{Estimator: svm.SVC{Tol: 1e-8}},
		{Estimator: svm.SVC{Tol: 1e-8, Kernel: kernel.Linear{}}},
		{Estimator: svm.SVC{Tol: 1e-8, Kernel: kernel.RBF{Gamma: 0.1}}},
		{Steps: []prep.Step{prep.Standardize{}}, Estimator: svm.SVC{Tol: 1e-8}},
	} {
		var file bytes.Buffer
		if err := model.Save(&file, must(p.Fit(t.Context(), rows(1<<22, 2)))); err != nil || file.Len() > 50_000 {
			t.Fatalf("%v: a file of %d bytes, %v", p, file.Len(), err)
		}
		got := must(must(model.Load(&file)).Predict(t.Context(), rows(1<<22, 1)))
		want := must(must(p.Fit(t.Context(), rows(1, 2))).Predict(t.Context(), rows(1, 1)))
		if !floats.EqualApprox(got.Score, want.Score, 1e-5) {
			t.Errorf("%v: scores %v, want %v", p, got.Score, want.Score)
		}
	}
}
