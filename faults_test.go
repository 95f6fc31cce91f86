package kernfit_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/exchange"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/libsvm"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/report"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/svm"
)

func second[T any](_ T, err error) error { return err }

// tinyRows has two columns, and a target of two numbers that are multiples of scale.
func tinyRows(scale float64) *data.Set {
	rows, y := make([][]float64, 12), make([]float64, 12)
	for i := range rows {
		rows[i], y[i] = []float64{float64(i*i%7) / 8, float64(i) / 16}, float64(1+i%2)*scale
	}
	d, _ := data.FromRows(rows)
	return d.WithTarget(&data.Target{Values: y})
}

func TestNilArgumentsGiveErrors(t *testing.T) {
	ctx, d := t.Context(), tinyRows(1)
	_, _, noClasses := multiclass.Classes(d.WithTarget(nil))
	for k, err := range []error{
		second(kernfit.Fit(ctx, "", nil)), second(kernfit.Fit(ctx, "svc", &data.Set{})), second(kernfit.LoadFS(nil, "m")), kernfit.Save("m", nil),
		second(exchange.FromLIBSVM(ctx, nil)), second(exchange.ToLIBSVM(ctx, nil, exchange.Options{})), exchange.WriteONNX(io.Discard, nil, exchange.Options{}),
		second(metrics.Evaluate(nil, d)), second(metrics.ClassCurve(nil, d, 0)), second(metrics.Default(model.Regression).Score(nil, d)),
		second(report.New(ctx, nil, d, report.Options{})), second(report.OfKernel(ctx, nil, report.Options{})),
		second(kernel.Resolve(nil, nil)), second(new(libsvm.Model).Predict(ctx, d)), noClasses,
	} {
		if !errors.Is(err, data.ErrInvalid) {
			t.Errorf("call %d gave %v", k, err)
		}
	}
	if got := kernfit.Spec(nil); got != "" {
		t.Errorf("the spec of no model is %q", got)
	}
}

func TestATargetOfAnySizeIsFittedAlikeOrRefused(t *testing.T) {
	for _, text := range []string{"svr", "nusvr", "quantile", "ridge", "huber", "gp", "blr", "nw"} {
		predict := func(scale float64) (float64, error) {
			m, err := kernfit.Fit(t.Context(), text, tinyRows(scale))
			if err != nil {
				return 0, err
			}
			p, err := m.Predict(t.Context(), tinyRows(scale))
			return p.Value[1] / scale, err
		}
		want, _ := predict(1)
		for _, scale := range []float64{1e-200, 1e-50, 1e-25, 1e25, 1e50} {
			if got, err := predict(scale); !errors.Is(err, data.ErrInvalid) && !(math.Abs(got-want) < 0.02) {
				t.Errorf("%s at %g: got %v and %v, want %v", text, scale, got, err, want)
			}
		}
	}
}

func TestEmptyColumnsCostNothing(t *testing.T) {
	const width = 30_000_000
	x, _ := data.NewSparse(width, []int{0, 1, 2, 3, 4}, []int32{0, width - 1, 0, width - 1}, []float64{1, 1, 2, 2})
	d := &data.Set{X: x, Target: &data.Target{Values: []float64{0, 1, 0, 1}}}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, text := range []string{"svc", "svc(kernel=linear)", "logistic", "gpc"} {
		m, err := kernfit.Fit(t.Context(), text, d)
		if err != nil {
			t.Fatal(err)
		}
		if p, err := m.Predict(t.Context(), d); err != nil || !slices.Equal(p.Class, []int{0, 1, 0, 1}) {
			t.Errorf("%s: got %+v, %v", text, p, err)
		}
	}
	if _, err := (svm.SVC{Kernel: kernel.ARD{}}).Fit(t.Context(), d); !errors.Is(err, data.ErrInvalid) {
		t.Errorf("a number for each column, without a pipeline: got %v", err)
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 100<<20 {
		t.Errorf("that took %d MiB", (after.TotalAlloc-before.TotalAlloc)>>20)
	}
}

// FuzzFit wants any spec to be refused, or to give a model that can be saved and never predicts NaN.
func FuzzFit(f *testing.F) {
	for _, name := range spec.Names() {
		f.Add(name.Name)
	}
	f.Add("standardize | calibrate(svc(c={1, 1e3}, kernel=2*rbf(gamma=0.5, on=1) + poly(2, 1, 0)^2, tol=0.1))")
	f.Add("whiten(1) | gp(kernel=ard(length=[1]) * periodic(3, 1) + matern(1.5, 2), noise=0.1, mean=2, inducing=3)")
	f.Add("range(0, 9) | reduce(nusvr(c=5, nu=0.3, kernel=rq(1, 2), solver=lowrank(4)), terms=2)")
	f.Add("kde(bandwidth=[0.1, 2], adaptive=true, lower=-1, upper=9)")
	f.Add("polynomial(2) | norma(loss=squared, budget=3, rate=0.5, lambda=0.1, kernel=tanh(1, 2))")
	f.Add("huber(lambda=0.1, delta=2, kernel=exp(laplace(3)), rank=5)")
	d := tinyRows(1)
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(job.WithMemory(t.Context(), 64<<20), 2*time.Second)
		defer cancel()
		m, err := kernfit.Fit(ctx, text, d)
		if _, stalled := errors.AsType[*model.ConvergenceError](err); stalled || errors.Is(err, data.ErrInvalid) || ctx.Err() != nil {
			return
		}
		var file bytes.Buffer
		if err := errors.Join(err, model.Save(&file, m)); err != nil {
			t.Fatal(err)
		}
		if m, err = model.Load(&file); err != nil {
			t.Fatal(err)
		}
		p, err := m.Predict(t.Context(), d)
		if errors.Is(err, data.ErrInvalid) {
			return // an absurd width can put the rows out of range
		}
		if err != nil || slices.ContainsFunc(slices.Concat(p.Score, p.Probabilities, p.Value, p.SD, p.LogDensity), math.IsNaN) {
			t.Fatalf("got %+v, %v", p, err)
		}
	})
}
