package gp

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
)

func TestASparseProcessWithEveryRowInducingEqualsTheExactOne(t *testing.T) {
	train, test := withVariances(weighted(generate(1, 100, 3, noisyWave))), generate(2, 30, 3, noisyWave)
	for _, mean := range []Mean{Fixed(1), Constant, Trend} {
		settings := Regression{Kernel: smooth, Noise: new(0.01), Mean: mean}
		exact := must(settings.Fit(t.Context(), train))
		settings.Inducing = 100
		sparse := must(settings.Fit(t.Context(), train))
		if sparse.Evidence.Inducing != 100 {
			t.Errorf("%d rows are inducing", sparse.Evidence.Inducing)
		}
		samePosterior(t, sparse, exact, test, 1e-7)
		near(t, "evidence", evidenceOf(sparse), evidenceOf(exact), 1e-6)
	}
}

func TestKnownNoiseAloneNeedsNoJitter(t *testing.T) {
	d, line := generate(1, 50, 2, noisyWave), kernel.Scaled{Kernel: kernel.Linear{}, Factor: 2}
	want := must(Regression{Kernel: line, Noise: new(0.3)}.Fit(t.Context(), d))
	known := *d
	known.Variances = slices.Repeat([]float64{0.3}, d.Len())
	for _, e := range []model.Estimator{Regression{Kernel: line, Noise: new(0.0), Inducing: 10}, Linear{Variance: 2, Noise: new(0.0)}} {
		m := must(e.Train(t.Context(), &known))
		samePosterior(t, m, want, d, 1e-10)
		within(t, "jitter", m.Summary().Evidence.Jitter, 0, 0)
	}
}

func TestTheBoundRisesToTheEvidence(t *testing.T) {
	d := generate(1, 300, 2, noisyWave)
	var bounds []float64
	for _, m := range []int{5, 15, 40, 80, 0} {
		bounds = append(bounds, evidenceOf(must(Regression{Kernel: smooth, Noise: new(0.01), Inducing: m}.Fit(t.Context(), d)))...)
	}
	if !slices.IsSorted(bounds) || bounds[4]-bounds[3] > 0.1 {
		t.Errorf("the bounds and then the evidence are %v", bounds)
	}
}

func TestALowBudgetMakesTheProcessSparseAndSaysSo(t *testing.T) {
	var heard string
	ctx := job.WithMemory(listening(t, &heard), 20e6)
	train, test := generate(1, 10000, 2, noisyWave), generate(2, 2000, 2, noisyWave)
	m := must(Regression{Kernel: kernel.ARD{}}.Fit(ctx, train))
	if m.Evidence.Inducing == 0 || !strings.Contains(heard, "MB of memory, so this one is sparse, with inducing="+strconv.Itoa(m.Settings.Inducing)) {
		t.Errorf("%d inducing rows, and the notices %q", m.Evidence.Inducing, heard)
	}
	scores := must(metrics.Evaluate(must(m.Predict(ctx, test)), test))
	rmse, _ := scores.Figure(metrics.RMSE)
	coverage, _ := scores.Figure(metrics.Coverage)
	within(t, "RMSE", rmse.Value, 0, 0.105)
	within(t, "coverage", coverage.Value, 0.93, 0.97)
	samePosterior(t, must(m.Settings.Fit(t.Context(), train)), m, test, 0)
}

func TestWhatCannotFitIsRefusedWithAnAmountThatIsEnough(t *testing.T) {
	d := generate(1, 1000, 2, classOf(2))
	for _, e := range []model.Estimator{
		Regression{Kernel: smooth, Noise: new(0.1), Exact: true},
		Regression{Kernel: smooth, Noise: new(0.1), Inducing: 300},
		Regression{Kernel: smooth, Noise: new(0.1)},
		Classification{Kernel: smooth, Exact: true},
	} {
		_, err := e.Train(job.WithMemory(t.Context(), 1e5), d)
		if !errors.Is(err, data.ErrInvalid) {
			t.Fatalf("%+v: %v", e, err)
		}
		megabytes := must(strconv.ParseInt(regexp.MustCompile(`needs (\d+) MB`).FindStringSubmatch(err.Error())[1], 10, 64))
		if _, err := e.Train(job.WithMemory(t.Context(), megabytes*1e6), d); err != nil {
			t.Error(err)
		}
	}
}

func TestALoadedModelAndItsDrawsKeepToTheBudget(t *testing.T) {
	d, small := generate(1, 1000, 2, noisyWave), job.WithMemory(t.Context(), 1e6)
	m := must(Regression{Kernel: smooth, Noise: new(0.1)}.Fit(t.Context(), d))
	_, covariance := m.Covariance(small, d)
	_, draws := m.Sample(t.Context(), d, model.Sampling{Count: math.MaxInt})
	for _, err := range []error{model.Warm(small, reloaded(m)), covariance, draws} {
		if !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "of memory") {
			t.Errorf("got %v, want a refusal", err)
		}
	}
}
