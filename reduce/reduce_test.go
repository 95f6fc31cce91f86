package reduce_test

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/modeltest"
	"github.com/kernfit/kernfit/reduce"
	"github.com/kernfit/kernfit/risk"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/svm"
)

// sectors returns points in the plane whose target is their noisy angle, cut into so many classes unless that is 0.
func sectors(n, classes int, seed uint64) *data.Set {
	random := rand.New(rand.NewPCG(seed, 0))
	rows, target := make([][]float64, n), &data.Target{Values: make([]float64, n)}
	for i := range rows {
		rows[i] = []float64{random.NormFloat64(), random.NormFloat64()}
		angle := math.Atan2(rows[i][0]+0.2*random.NormFloat64(), rows[i][1])
		if target.Values[i] = math.Sin(angle); classes > 0 {
			target.Values[i] = math.Floor((angle/math.Pi + 1) / 2 * float64(classes))
		}
	}
	d, _ := data.FromRows(rows)
	return d.WithTarget(target)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fit(t *testing.T, text string, d *data.Set) model.Model {
	return must(must(spec.Parse(text)).Train(t.Context(), d))
}

func support(m model.Model) *model.Expansion {
	inner, _ := model.As[interface{ Support() *model.Expansion }](m)
	return inner.Support()
}

func TestReduceKeepsTheContracts(t *testing.T) {
	for name, base := range map[string]model.Estimator{"svc": svm.SVC{}, "ridge": risk.Ridge{}, "oneclass": svm.OneClass{Nu: 0.5}} {
		t.Run(name, func(t *testing.T) {
			// The choice of rows is not continuous in the data, so two fits agree only within the loss.
			if err := modeltest.Check(reduce.Reduce{Base: base, Share: 0.8}, modeltest.Options{Tolerance: 0.1}); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAKernelOfFiniteRankShrinksToThatRankWithoutLoss(t *testing.T) {
	const monomials = 6 // of degree 2 or less in two columns
	full, test := fit(t, "svr(kernel=poly(degree=2))", sectors(300, 0, 1)), sectors(200, 0, 2)
	smaller := must(reduce.Reduce{Terms: 50}.Shrink(t.Context(), full, test))
	if got := smaller.Summary().SupportVectors; got != monomials || smaller.Reduction.Loss > 1e-4 {
		t.Errorf("%d terms with the loss %v, want %d with none", got, smaller.Reduction.Loss, monomials)
	}
}

// At the minimum, Σ r(xᵢ)·k(xᵢ, z) + λ·r(z) = 0 for each kept row z, where r = f − g.
func TestTheCoefficientsAreOptimalForTheRowsKept(t *testing.T) {
	const lambda = 0.01
	full := fit(t, "ridge(lambda=0.1, kernel=rbf(gamma=4))", sectors(500, 0, 1))
	f, g := support(full), support(must(reduce.Reduce{Terms: 100}.Shrink(t.Context(), full, nil)))
	r := floats.SubTo(make([]float64, f.Rows.Len()), must(f.Evaluate(t.Context(), f.Rows)), must(g.Evaluate(t.Context(), f.Rows)))
	if g.Rows.Len() != 100 || floats.Norm(r, 2) < 0.01 {
		t.Fatalf("%d terms leave a residual of %v", g.Rows.Len(), floats.Norm(r, 2))
	}
	for z := range g.Rows.Len() {
		slope := lambda * r[g.Rows.ID(z)]
		for i, residual := range r {
			slope += residual * f.Kernel.Eval(f.Rows.Row(i), g.Rows.Row(z))
		}
		if math.Abs(slope) > 1e-8 {
			t.Errorf("the slope for term %d is %v", z, slope)
		}
	}
}

func TestTheLossIsWhatNewRowsShowAndAQuarterLosesLittle(t *testing.T) {
	test := sectors(1000, 5, 2)
	for _, text := range []string{"svc", "ovr(svc)", "whiten | calibrate(svc(c={1,3}))", "logistic", "centroid", "norma", "svc(kernel=matern + white)"} {
		full := fit(t, text, sectors(600, 5, 1))
		before := must(full.Predict(t.Context(), test))
		smaller := must(reduce.Reduce{Share: 0.25}.Shrink(t.Context(), full, test))
		changed := 0
		for i, class := range must(smaller.Predict(t.Context(), test)).Class {
			if class != before.Class[i] {
				changed++
			}
		}
		s := smaller.Summary()
		if s.Reduction.Loss != float64(changed)/1000 || changed > 30 || s.SupportVectors > s.Reduction.From/4 {
			t.Errorf("%s: %d labels changed with %d terms, reported as %+v", text, changed, s.SupportVectors, s.Reduction)
		}
		if full.Summary().SupportVectors != s.Reduction.From || !slices.Equal(must(full.Predict(t.Context(), test)).Class, before.Class) {
			t.Errorf("%s: the full model changed", text)
		}
	}
}

func TestAReducedLearnerCanBeSavedAndLoaded(t *testing.T) {
	for classes, text := range map[int]string{0: "norma(loss=squared)", 2: "norma", 3: "perceptron"} {
		var file bytes.Buffer
		if err := model.Save(&file, fit(t, "reduce("+text+", terms=9)", sectors(100, classes, 1))); err != nil {
			t.Fatal(err)
		}
		if got := must(model.Load(&file)).Summary().SupportVectors; got != 9 {
			t.Errorf("%s has %d terms", text, got)
		}
	}
}

func TestAMachineForAPairUsesOnlyRowsOfItsClasses(t *testing.T) {
	e := support(fit(t, "reduce(svc, terms=60)", sectors(600, 5, 1)))
	for machine := range e.Outputs() {
		classes := map[string]bool{}
		for _, i := range e.Coefficients.Row(machine).Index {
			classes[e.Rows.Target.Label(int(i))] = true
		}
		if len(classes) > 2 {
			t.Errorf("machine %d uses the classes %v", machine, classes)
		}
	}
}

func TestALossIsMetWithFewTermsAndItsSizeRefitsTheSameModel(t *testing.T) {
	d := sectors(500, 0, 1)
	m := fit(t, "reduce(ridge(kernel=rbf(gamma=2)), loss=0.02)", d)
	s := m.Summary()
	fewer := must(reduce.Reduce{Terms: s.SupportVectors * 3 / 4}.Shrink(t.Context(), fit(t, "ridge(kernel=rbf(gamma=2))", d), d))
	if s.Reduction.Loss > 0.02 || fewer.Reduction.Loss <= 0.02 {
		t.Errorf("%d terms lose %v, and three quarters of them %v", s.SupportVectors, s.Reduction.Loss, fewer.Reduction.Loss)
	}
	again := fit(t, spec.Format(m.Estimator()), d)
	if !floats.EqualApprox(must(m.Predict(t.Context(), d)).Value, must(again.Predict(t.Context(), d)).Value, 1e-9) {
		t.Errorf("%s gives another model", spec.Format(m.Estimator()))
	}
}

func TestEachTargetCountsWhateverItsUnit(t *testing.T) {
	d := sectors(400, 0, 1)
	tiny := make([]float64, d.Len())
	for i := range tiny {
		tiny[i] = 1e-9 * math.Cos(2*d.X.Row(i).At(0))
	}
	d.Target.More = []data.Target{{Values: tiny}}
	if loss := fit(t, "reduce(ridge, terms=50)", d).Summary().Reduction.Loss; loss > 0.02 {
		t.Errorf("the worse target loses %v", loss)
	}
}

func TestADetectorStillFlagsFarRows(t *testing.T) {
	m := fit(t, "reduce(oneclass(nu=0.3), terms=5)", sectors(300, 0, 1))
	if novel := must(m.Predict(t.Context(), must(data.FromRows([][]float64{{0, 0}, {50, 50}})))).Novel; novel[0] || !novel[1] {
		t.Errorf("the centre and a far row are novel: %v", novel)
	}
}

func TestWhatCannotBeReducedIsRefused(t *testing.T) {
	d := sectors(60, 3, 1)
	for want, r := range map[string]reduce.Reduce{
		"needs a model": {},
		"give one":      {Base: svm.SVC{}, Terms: 5, Loss: 0.1},
		"share is 25":   {Base: svm.SVC{}, Share: 25},
		"loss is NaN":   {Base: svm.SVC{}, Loss: math.NaN()},
		"semidefinite":  {Base: svm.SVC{Kernel: kernel.Tanh{Gamma: 2}}, Share: 0.9},
		"inducing=N":    {Base: must(spec.Parse("gp(kernel=1*rbf(gamma=1), noise=0.1)"))},
		"ovr(reduce(":   {Base: must(spec.Parse("ovr(logistic)"))},
	} {
		if _, err := r.Fit(t.Context(), d); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	full := must(calibrate.Calibrate{Base: svm.SVC{Kernel: kernel.RBF{Gamma: 1}}}.Fit(t.Context(), d))
	if _, err := (reduce.Reduce{Terms: 5}).Shrink(job.WithMemory(t.Context(), 1000), full, nil); err == nil || !strings.Contains(err.Error(), "memory") {
		t.Errorf("without memory, got %v", err)
	}
}

func BenchmarkShrink(b *testing.B) {
	full := must(svm.SVC{Kernel: kernel.RBF{Gamma: 100}}.Fit(b.Context(), sectors(10000, 26, 1)))
	for b.Loop() {
		must(reduce.Reduce{Share: 0.25}.Shrink(b.Context(), full, nil))
	}
}
