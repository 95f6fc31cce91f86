package libsvm_test

import (
	"encoding/csv"
	"errors"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/libsvm"
	"github.com/kernfit/kernfit/model"
	"gonum.org/v1/gonum/floats"
)

const imported = "../testdata/cases/imported-model/"

func fileText(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func rowsOf(t *testing.T, text string) *data.Set {
	t.Helper()
	d, err := libsvm.ReadText(t.Context(), strings.NewReader(text), "rows")
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func modelOf(t *testing.T, text string) *libsvm.Model {
	t.Helper()
	m, err := libsvm.ReadModel(t.Context(), strings.NewReader(text), "model")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func predicted(t *testing.T, m *libsvm.Model, rows string) *model.Prediction {
	t.Helper()
	p, err := m.Predict(t.Context(), rowsOf(t, rows), model.Pairwise)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestImportedModelPredictsAsLIBSVMDoes(t *testing.T) {
	m, err := libsvm.Load(t.Context(), imported+"libsvm.model", imported+"scale.range")
	if err != nil {
		t.Fatal(err)
	}
	rows := fileText(t, imported+"test.libsvm")
	voted := predicted(t, m, rows)
	likely, err := m.PredictProbabilities(t.Context(), rowsOf(t, rows))
	if err != nil {
		t.Fatal(err)
	}
	expected, err := csv.NewReader(strings.NewReader(fileText(t, imported+"expected.csv"))).ReadAll()
	if err != nil || len(expected) != 1+voted.Rows || !slices.Equal(voted.Classes, []string{"2", "5", "7"}) {
		t.Fatal(err, voted.Rows, voted.Classes)
	}
	for i, record := range expected[1:] {
		want := map[string]float64{}
		for j, name := range expected[0] {
			want[name], _ = strconv.ParseFloat(record[j], 64)
		}
		if voted.Label(i) != record[0] || likely.Label(i) != record[0] {
			t.Errorf("row %d: labels %s and %s, want %s", i+1, voted.Label(i), likely.Label(i), record[0])
		}
		if got := voted.Pairwise[3*i:][:3]; floats.Distance(got, []float64{want["d_2_5"], -want["d_7_2"], -want["d_7_5"]}, math.Inf(1)) > 1e-5 {
			t.Errorf("row %d: decision values %v, want %v", i+1, got, want)
		}
		if got := likely.Probabilities[3*i:][:3]; floats.Distance(got, []float64{want["p_2"], want["p_5"], want["p_7"]}, math.Inf(1)) > 0.002 {
			t.Errorf("row %d: probabilities %v, want %v", i+1, got, want)
		}
	}
}

// regressor is the model file of a machine with one support vector.
func regressor(kernel, supportVector string) string {
	return "svm_type epsilon_svr\nkernel_type " + kernel + "\nnr_class 2\ntotal_sv 1\nrho 0.5\nSV\n2 " + supportVector + " \n"
}

func TestEachKernelGivesItsFormula(t *testing.T) {
	for _, c := range []struct {
		kernel, supportVector, row string
		value                      float64
	}{
		{"linear", "1:1 3:2", "1:3 2:5 3:1", 5},
		{"polynomial\ndegree 2\ngamma 0.5\ncoef0 0", "1:1 3:2", "1:3 2:5 3:1", 6.25},
		{"sigmoid\ngamma 0.1\ncoef0 -1", "1:1 3:2", "1:3 2:5 3:1", math.Tanh(-0.5)},
		{"rbf\ngamma 0.1", "1:1 3:2", "1:3", math.Exp(-0.8)},
		{"rbf\ngamma 0.1", "1:1", "1:1 9:2", math.Exp(-0.4)},
		{"rbf\ngamma 0.1", "1:1", "0:2 1:1", math.Exp(-0.4)},
		{"rbf\ngamma 0.1", "0:2 1:1", "1:1", math.Exp(-0.4)},
		{"precomputed", "0:2", "0:1 1:3 2:7 3:9", 7},
	} {
		got := predicted(t, modelOf(t, regressor(c.kernel, c.supportVector)), "0 "+c.row).Value[0]
		if want := 2*c.value - 0.5; math.Abs(got-want) > 1e-12 {
			t.Errorf("%q between %s and %s: got %v, want %v", c.kernel, c.supportVector, c.row, got, want)
		}
	}
}

func TestPrecomputedRowsMustReachEverySupportVector(t *testing.T) {
	_, err := modelOf(t, regressor("precomputed", "0:3")).Predict(t.Context(), rowsOf(t, "0 0:1 1:3 2:7"))
	if !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "line 1: the row has no index 3") {
		t.Error(err)
	}
}

func TestScaledTargetsComeBackInTheirOwnUnits(t *testing.T) {
	m := modelOf(t, regressor("linear", "1:1"))
	m.Range = rangeOf(t, "y\n0 1\n100 300\nx\n0 1\n1 0 10\n")
	if got := predicted(t, m, "0 1:5").Value[0]; got != 200 {
		t.Errorf("got %v, want 200", got)
	}
}

func TestTiedVoteGoesToTheFirstClassInTheFile(t *testing.T) {
	const circle = "svm_type c_svc\nkernel_type linear\nnr_class 3\ntotal_sv 0\nrho -1 2 -3\nlabel 5 9 1\nnr_sv 0 0 0\nSV\n"
	p := predicted(t, modelOf(t, circle), "0 1:1")
	if p.Label(0) != "5" || !slices.Equal(p.Pairwise, []float64{2, -3, 1}) {
		t.Errorf("got %s and %v", p.Label(0), p.Pairwise)
	}
}

func TestScoreIsPositiveForTheLaterClassInEitherFileOrder(t *testing.T) {
	for labels, want := range map[string]float64{"1 -1": 3, "-1 1": -3} {
		text := "svm_type c_svc\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0\nlabel " + labels + "\nnr_sv 1 0\nSV\n1 1:1\n"
		if p := predicted(t, modelOf(t, text), "0 1:3"); p.Score[0] != want || p.Label(0) != strings.Fields(labels)[0] {
			t.Errorf("labels %s: got %s with score %v", labels, p.Label(0), p.Score[0])
		}
	}
}

func TestOneClassProbabilityRisesByTenths(t *testing.T) {
	m := modelOf(t, "svm_type one_class\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0\nSV\n1 1:1\n")
	if _, err := m.PredictProbabilities(t.Context(), rowsOf(t, "0 1:1")); !errors.Is(err, data.ErrInvalid) {
		t.Errorf("without marks: %v", err)
	}
	scores := []float64{2, 4, 6, 8, 10, -2, -4, -6, -8, -10}
	if marks := libsvm.DensityMarks(scores[1:]); marks != nil {
		t.Errorf("four positive scores give the marks %v", marks)
	}
	m.DensityMarks = libsvm.DensityMarks(scores)
	if !slices.Equal(m.DensityMarks, []float64{-9, -7, -5, -3, -1, 1, 3, 5, 7, 9}) {
		t.Fatal(m.DensityMarks)
	}
	p, err := m.PredictProbabilities(t.Context(), rowsOf(t, "0 1:-20\n0 1:-6\n0 1:0\n0 1:9"))
	if err != nil {
		t.Fatal(err)
	}
	if !floats.EqualApprox(p.Probabilities, []float64{0.001, 0.999, 0.2, 0.8, 0.5, 0.5, 0.999, 0.001}, 1e-12) ||
		!slices.Equal(p.Novel, []bool{true, true, true, false}) {
		t.Error(p.Probabilities, p.Novel)
	}
}
