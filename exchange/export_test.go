package exchange_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/exchange"
	"github.com/kernfit/kernfit/libsvm"
	"github.com/kernfit/kernfit/model"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sample has a small column, a timestamp that float32 cannot hold, and a constant. With no classes its target is a number.
func sample(n, classes int, seed uint64) *data.Set {
	random := rand.New(rand.NewPCG(seed, 0))
	rows, target := make([][]float64, n), &data.Target{Name: "y", Values: make([]float64, n)}
	for i := range rows {
		a, b, c := random.NormFloat64(), random.NormFloat64(), random.NormFloat64()
		rows[i] = []float64{a, 1e-3 * b, 1.7e9 + 10*c, 7}
		turn := math.Atan2(a+c, b+random.NormFloat64())/(2*math.Pi) + 0.5
		if target.Values[i] = 50 + math.Sin(a) + c; classes > 0 {
			target.Values[i] = []float64{10, 2, 33, -4, 5}[int(turn*float64(classes))]
		}
	}
	d := must(data.FromRows(rows)).WithTarget(target)
	d.Columns = []data.Column{{Name: "a"}, {Name: "b"}, {Name: "time"}, {Name: "fixed"}}
	return d
}

type fitting struct {
	classes int
	spec    string
}

func (f fitting) model(t *testing.T) model.Model {
	return must(kernfit.Fit(t.Context(), f.spec, sample(150, f.classes, 1)))
}

var (
	forBoth = []fitting{
		{2, "svc"}, {2, "calibrate(svc)"}, {2, "standardize | nusvc(kernel=poly)"}, {2, "range | svc(kernel=tanh(gamma=0.1))"},
		{2, "logistic"}, {2, "centroid"}, {2, "svc(kernel=ard)"},
		{5, "center | svc"}, {5, "standardize | svc(kernel=linear)"}, {5, "reduce(svc, share=0.3)"}, {5, "svc(c={1,10}, kernel=rbf(on=[a,time]))"},
		{0, "nusvr"}, {0, "ridge(kernel=rbf(length=20))"}, {0, "standardize | ridge(kernel=linear)"}, {0, "standardize | huber(kernel=2*rbf)"},
		{0, "calibrate(svr)"}, {0, "oneclass(nu=0.2)"}, {0, "svdd(nu=0.2)"}, {0, "calibrate(oneclass, false_alarm=0.1)"},
	}
	forONNX = []fitting{
		{2, "svc(kernel=infpoly)"}, {2, "svc(kernel=clip(rbf(gamma=0.1), length=2))"},
		{2, "calibrate(svc, recall=0.95)"}, {2, "tame | svc(kernel=laplace)"}, {2, "standardize | polynomial(degree=3) | logistic(kernel=linear)"},
		{5, "calibrate(whiten | svc)"}, {5, "calibrate(ovr(svc), cost=[2=5])"}, {5, "calibrate(logistic)"}, {5, "logistic"},
		{0, "standardize | svr(kernel=matern + rq * linear + const)"}, {0, "whiten | oneclass(nu=0.2)"},
	}
)

func TestONNXMeasuresHowFarATieIsBroken(t *testing.T) {
	d := sample(150, 0, 1)
	for i := range d.Len() {
		x := d.X.Row(i).Values
		x[1] = x[0] + 0.1*math.Sin(float64(i))
	}
	m := must(kernfit.Fit(t.Context(), "oneclass", d))
	if spec := kernfit.Spec(m); !strings.Contains(spec, "untie") {
		t.Fatalf("the spec is %s", spec)
	}
	expectSameONNX(t, m, d)
}

func TestONNXFlagsMissingCells(t *testing.T) {
	d := sample(150, 2, 1)
	d.Missing = []string{"-999"}
	for i := 0; i < d.Len(); i += 3 {
		d.X.Row(i).Values[i%2] = math.NaN()
	}
	m := must(kernfit.Fit(t.Context(), "encode(flag=b) | svc", d))
	d.X.Row(1).Values[1] = -999
	expectSameONNX(t, m, d)
}

func expectClose(t *testing.T, name string, got, want []float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s has %d values, want %d", name, len(got), len(want))
	} else if gap := floats.Distance(got, want, math.Inf(1)); !(gap < 1e-4) {
		t.Errorf("%s differs by %v", name, gap)
	}
}

func expectSameONNX(t *testing.T, m model.Model, d *data.Set) {
	t.Helper()
	var file strings.Builder
	if err := exchange.WriteONNX(&file, m, exchange.Options{}); err != nil {
		t.Fatal(err)
	}
	_, _, cells := d.X.Arrays()
	got, want := runONNX(file.String(), tensor{shape: []int{d.Len(), d.X.Width()}, values: cells}), must(m.Predict(t.Context(), d))
	predictions, novel := want.Value, []float64(nil)
	for _, class := range want.Class {
		predictions = append(predictions, float64(class))
	}
	for _, flagged := range want.Novel {
		novel = append(novel, either(flagged, 1, 0))
	}
	for name, values := range map[string][]float64{
		"prediction": predictions, "score": want.Score, "scores": want.ClassScores,
		"probabilities": want.Probabilities, "lower": want.Lower, "upper": want.Upper, "novel": novel,
	} {
		expectClose(t, name, got[name].values, values)
	}
	if !slices.Equal(got["prediction"].names, want.Classes) {
		t.Errorf("the classes are %v, want %v", got["prediction"].names, want.Classes)
	}
}

func TestONNXGivesTheModelsOutputs(t *testing.T) {
	for _, f := range slices.Concat(forBoth, forONNX) {
		t.Run(f.spec, func(t *testing.T) {
			d := sample(200, f.classes, 2)
			d.X.Row(0).Values[2], d.X.Row(1).Values[3] = math.NaN(), 8
			expectSameONNX(t, f.model(t), d)
		})
	}
}

func TestONNXHasAColumnForEachOfSeveralTargets(t *testing.T) {
	d := sample(100, 0, 1)
	d.Target.More = []data.Target{{Name: "z", Values: sample(100, 2, 1).Target.Values}}
	expectSameONNX(t, must(kernfit.Fit(t.Context(), "ridge", d)), d)
}

func TestONNXDeclaresItsVersionsInputAndColumns(t *testing.T) {
	var text strings.Builder
	if err := exchange.WriteONNX(&text, fitting{2, "svc"}.model(t), exchange.Options{}); err != nil {
		t.Fatal(err)
	}
	const double = 11
	file := decode(text.String())
	input := file.at(7).at(11).at(2).at(1)
	got := []int{file.numbers[1][0], file.at(8).numbers[2][0], input.numbers[1][0], decode(input.at(2).parts[1][1]).numbers[1][0]}
	if want := []int{7, 13, double, 4}; !slices.Equal(got, want) {
		t.Errorf("the IR version, opset, input type and width are %v, want %v", got, want)
	}
	if columns := decode(file.parts[14][1]).parts[2][0]; columns != `["a","b","time","fixed"]` {
		t.Errorf("the columns are %s", columns)
	}
}

// throughFiles writes a model and its range, and reads them back.
func throughFiles(t *testing.T, m *libsvm.Model) *libsvm.Model {
	var file, scaling strings.Builder
	if err := m.Write(t.Context(), &file); err != nil {
		t.Fatal(err)
	}
	read := must(libsvm.ReadModel(t.Context(), strings.NewReader(file.String()), "model"))
	if m.Range != nil && m.Range.Write(&scaling) == nil {
		read.Range = must(libsvm.ReadRange(strings.NewReader(scaling.String()), "range"))
	}
	return read
}

// libsvmPredicts is svm-predict, with -b 1 for a classifier that has probabilities.
func libsvmPredicts(t *testing.T, m *libsvm.Model, d *data.Set) *model.Prediction {
	if m.Sigmoids != nil {
		return must(m.PredictProbabilities(t.Context(), d, model.Pairwise))
	}
	return must(m.Predict(t.Context(), d, model.Pairwise))
}

func TestLIBSVMGivesTheModelsOutputsAndSoDoesItsImport(t *testing.T) {
	for _, f := range forBoth {
		t.Run(f.spec, func(t *testing.T) {
			m, d := f.model(t), sample(200, f.classes, 2)
			want := must(m.Predict(t.Context(), d, model.Pairwise))
			d.Columns, d.Numbering = nil, data.FromOne
			exported := throughFiles(t, must(exchange.ToLIBSVM(t.Context(), m, exchange.Options{})))
			theirs := libsvmPredicts(t, exported, d)
			back := must(must(exchange.FromLIBSVM(t.Context(), exported)).Predict(t.Context(), d, model.Pairwise))
			for _, got := range []*model.Prediction{theirs, back} {
				expectClose(t, "value", got.Value, want.Value)
				expectClose(t, "probabilities", got.Probabilities, want.Probabilities)
				if want.Novel == nil { // a detector's slack is in its exported score
					expectClose(t, "score", got.Score, want.Score)
				}
				if f.classes > 2 {
					expectClose(t, "pairwise", got.Pairwise, want.Pairwise)
				} else if !slices.Equal(got.Class, want.Class) || !slices.Equal(got.Novel, want.Novel) {
					t.Error("the labels differ")
				}
			}
			if expectClose(t, "lower", back.Lower, want.Lower); !slices.Equal(back.Class, theirs.Class) {
				t.Error("the imported model's labels are not LIBSVM's")
			}
		})
	}
}

func TestWhatAFormatCannotExpressIsRefusedByName(t *testing.T) {
	for want, f := range map[string]fitting{
		"LIBSVM cannot express the step tame":          {2, "tame | svc"},
		"LIBSVM cannot express the steps whiten":       {2, "whiten | svc"},
		"LIBSVM cannot express the kernel rescale(lap": {2, "svc(kernel=laplace)"},
		"LIBSVM cannot express a score for each class": {5, "ovr(svc)"},
		"LIBSVM cannot express labels that are set":    {2, "calibrate(svc, recall=0.9)"},
		"LIBSVM cannot express calibrate's":            {5, "calibrate(svc)"},
		"ONNX cannot express the kernel normalize(":    {2, "standardize | svc(kernel=normalize(poly))"},
		"ONNX cannot express the kernel sinc(":         {2, "svc(kernel=sinc)"},
		"ONNX cannot express svdd with the kernel":     {0, "standardize | svdd(kernel=poly)"},
		"ONNX cannot express gp(":                      {0, "gp(kernel=1*rbf(gamma=1), noise=0.1)"},
	} {
		var file strings.Builder
		m := f.model(t)
		_, err := exchange.ToLIBSVM(t.Context(), m, exchange.Options{})
		if strings.HasPrefix(want, "ONNX") {
			err = exchange.WriteONNX(&file, m, exchange.Options{})
		}
		if !errors.Is(err, data.ErrInvalid) || !strings.HasPrefix(err.Error(), want) || file.Len() > 0 {
			t.Errorf("%s: got %v, want %s", f.spec, err, want)
		}
	}
}
