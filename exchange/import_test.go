package exchange_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/exchange"
	"github.com/kernfit/kernfit/libsvm"
	"github.com/kernfit/kernfit/model"
)

// At 0, class 7 beats 2, 2 beats 5, and 5 beats 7 by far the most.
const tiedModel = `svm_type c_svc
kernel_type linear
nr_class 3
total_sv 3
rho -0.1 9 -0.1
label 7 2 5
probA -1 -2 -3
probB 0.1 0.2 0.3
nr_sv 1 1 1
SV
1 1 1:1
-1 1 1:2
-1 -1 1:4
`

func readLIBSVM(t *testing.T, text, scaling string) *libsvm.Model {
	m := must(libsvm.ReadModel(t.Context(), strings.NewReader(text), "model"))
	if scaling != "" {
		m.Range = must(libsvm.ReadRange(strings.NewReader(scaling), "range"))
	}
	return m
}

func saveAndLoad(m model.Model) model.Model {
	var file bytes.Buffer
	if err := model.Save(&file, m); err != nil {
		panic(err)
	}
	return must(model.Load(&file))
}

func column(values ...float64) *data.Set {
	return &data.Set{X: must(data.NewDense(len(values), 1, values))}
}

// expectLabel checks the label at x, in a batch and as a single row.
func expectLabel(t *testing.T, m model.Model, x float64, want string) {
	t.Helper()
	batch, single := must(m.Predict(t.Context(), column(x))), must(model.NewPredictor(m).Predict(t.Context(), []float64{x}))
	if batch.Label(0) != want || single.Label(0) != want {
		t.Errorf("the label is %s in a batch and %s alone, want %s", batch.Label(0), single.Label(0), want)
	}
}

func TestATiedVoteGoesToTheClassThatTheFileListsFirst(t *testing.T) {
	original := readLIBSVM(t, tiedModel, "")
	original.Sigmoids = nil
	m := saveAndLoad(must(exchange.FromLIBSVM(t.Context(), original)))
	expectLabel(t, m, 0, "7")
	if again := must(exchange.ToLIBSVM(t.Context(), m, exchange.Options{})); !slices.Equal(again.Labels, original.Labels) {
		t.Errorf("the export lists %v", again.Labels)
	}
	expectSameONNX(t, m, column(0, -3, 3))
}

func TestProbabilitiesStayWithTheirClassesBothWays(t *testing.T) {
	original, d := readLIBSVM(t, tiedModel, "x\n0 1\n1 -5 5\n"), column(-40, -9, 0, 20)
	m, want := saveAndLoad(must(exchange.FromLIBSVM(t.Context(), original))), libsvmPredicts(t, original, d).Probabilities
	expectClose(t, "imported", must(m.Predict(t.Context(), d)).Probabilities, want)
	expectClose(t, "exported", libsvmPredicts(t, throughFiles(t, must(exchange.ToLIBSVM(t.Context(), m, exchange.Options{}))), d).Probabilities, want)
}

func TestARangeThatScalesTargetsIsUndoneInValuesAndIntervals(t *testing.T) {
	const text = "svm_type epsilon_svr\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho -0.5\nprobA 0.1\nSV\n2 1:1\n"
	m := must(exchange.FromLIBSVM(t.Context(), readLIBSVM(t, text, "y\n-1 1\n100 300\nx\n0 1\n1 10 20\n")))
	p := must(m.Predict(t.Context(), column(15)))
	expectClose(t, "value and upper", append(p.Value, p.Upper...), []float64{350, 350 + 10*math.Log(20)})
}

func TestARangeFileOfAnotherModelIsRefused(t *testing.T) {
	for want, scaling := range map[string]string{"feature 1": "x\n0 1\n2 0 5\n", "targets": "y\n0 1\n2 7\nx\n0 1\n1 0 5\n", "index 0": "x\n0 1\n0 0 5\n"} {
		if _, err := exchange.FromLIBSVM(t.Context(), readLIBSVM(t, tiedModel, scaling)); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// With z = (x − 10)/2, the score for the class "9" is e^−(z−1)² − e^−(z+1)² + 0.25. The sigmoid favours "10" throughout.
// scikit-learn sorts these classes as text, and kernfit as numbers.
const sklearnModel = `{"from_sklearn": 1, "estimator": "SVC", "C": 3, "kernel": "rbf", "gamma": 1, "columns": ["x"], "target": "y",
"scalings": [{"origin": [10], "factor": [0.5]}], "classes": ["10", "9"], "class": [0, 1], "prob_a": [-1], "prob_b": [-2],
"support": {"width": 1, "starts": [0, 1, 2], "index": [0, 0], "values": [-1, 1]},
"coefficients": {"width": 2, "starts": [0, 2], "index": [0, 1], "values": [-1, 1]}, "bias": [0.25],
"check": {"rows": {"width": 1, "starts": [0, 1, 2], "index": [0, 0], "values": [10, 8]},
"labels": ["9", "10"], "scores": [0.25, -0.7316844], "probabilities": [0.852, 0.148, 0.939, 0.061]}}`

func TestAnImportFromSklearnKeepsItsLabelsBesideItsProbabilities(t *testing.T) {
	imported, agreement, err := exchange.FromSklearn(t.Context(), strings.NewReader(sklearnModel))
	if err != nil || agreement.Rows != 2 {
		t.Fatal(agreement, err)
	}
	m := saveAndLoad(imported)
	p := must(m.Predict(t.Context(), column(12)))
	score := 1.25 - math.Exp(-4)
	expectLabel(t, m, 12, "9")
	expectClose(t, "probabilities", p.Probabilities, []float64{1 / (1 + math.Exp(2-score)), 1 / (1 + math.Exp(score-2))})
	expectSameONNX(t, m, column(12, 10, 8))
}

func TestAnImportThatDisagreesWithSklearnIsRefused(t *testing.T) {
	for want, change := range map[string][2]string{
		"scores differ":        {`"gamma": 1`, `"gamma": 1.01`},
		"probabilities differ": {`"prob_b": [-2]`, `"prob_b": [2]`},
		"label for a row":      {`"labels": ["9", "10"]`, `"labels": ["9", "9"]`},
		"no rows to check":     {`"check"`, `"other"`},
		"this version":         {`"from_sklearn": 1`, `"from_sklearn": 2`},
		"cut short":            {`]}}`, ``},
		"a scaler":             {`"origin": [10]`, `"origin": []`},
	} {
		_, _, err := exchange.FromSklearn(t.Context(), strings.NewReader(strings.Replace(sklearnModel, change[0], change[1], 1)))
		if !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func FuzzFromSklearn(f *testing.F) {
	f.Add(sklearnModel)
	f.Add(strings.Replace(sklearnModel, `"SVC"`, `"LinearSVC"`, 1))
	f.Fuzz(func(t *testing.T, text string) {
		if m, _, err := exchange.FromSklearn(t.Context(), strings.NewReader(text)); err == nil {
			saveAndLoad(m)
		} else if !errors.Is(err, data.ErrInvalid) {
			t.Errorf("%v is not an error of the input", err)
		}
	})
}
