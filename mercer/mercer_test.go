package mercer_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/mercer"
	"github.com/kernfit/kernfit/spec"
)

func ExampleCheck() {
	report, err := mercer.Check(context.Background(), kernel.Tanh{Gamma: 1}, nil)
	if err != nil {
		panic(err)
	}
	fmt.Println(report)
	fmt.Println(report.Findings[len(report.Findings)-1].Detail)
	// Output:
	// not a Mercer kernel (proof)
	// the coefficient of (x·y)^3 in its Taylor series is -0.333333
}

func check(t *testing.T, k any, d *data.Set) *mercer.Report {
	t.Helper()
	subject, isKernel := k.(kernel.Kernel)
	var err error
	if !isKernel {
		if subject, err = spec.ParseKernel(k.(string)); err != nil {
			t.Fatal(err)
		}
	}
	r, err := mercer.Check(t.Context(), subject, d)
	if err != nil {
		t.Fatal(k, err)
	}
	return r
}

func finding(r *mercer.Report, test mercer.Test) mercer.Finding {
	for _, f := range r.Findings {
		if f.Test == test {
			return f
		}
	}
	return mercer.Finding{}
}

func TestValidKernelsAreProvedAndPassEveryTest(t *testing.T) {
	for _, text := range []string{
		"rbf", "rbf(length=1e6)", "laplace", "matern(nu=0.7)", "rq", "sinc(length=0.3)", "periodic(period=1)", "ard(length=[1, 9])", "linear",
		"poly(degree=9, offset=0)", "infpoly(gamma=1)", "chi2", "const", "white", "spectrum(k=3)", "subsequence(k=2)", "fisher(components=2)",
		"integral(box, points=9)", "bilinear(m=[[2, 1], [1, 2]])", "exp(linear) + normalize(poly)*rbf^2", "rbf(on=age) + spectrum(on=gene)",
	} {
		if r := check(t, text, nil); !r.Valid || !r.Proof {
			t.Errorf("%s is %v: %+v", text, r, r.Findings)
		}
	}
}

func TestInvalidKernelsAreRefutedByPointsThatAnyoneCanCheck(t *testing.T) {
	for _, text := range []string{
		"tanh", "tanh(gamma=0.001, offset=2)", "box(length=1)", "box(length=3000)", "poly(offset=-1)", "poly(degree=2, offset=-0.01)",
		"poly(degree=0.5)", "poly(degree=2.5, gamma=1)", "rbf(length=9) + 0.5*box(length=2)", "linear*tanh",
	} {
		r := check(t, text, nil)
		w := finding(r, mercer.Points).Witness
		if r.Valid || !r.Proof || w == nil {
			t.Errorf("%s is %v: %+v", text, r, r.Findings)
			continue
		}
		points, _ := data.FromRows(w.Points)
		sum := 0.0
		for i, a := range w.Coefficients {
			for j, b := range w.Coefficients {
				sum += a * b * r.Kernel.Eval(points.Row(i), points.Row(j))
			}
		}
		if !(sum < 0) || len(w.Points) > 12 {
			t.Errorf("%s: %+v gives %v", text, w, sum)
		}
	}
}

func TestTaylorCoefficientsMatchTheClosedForms(t *testing.T) {
	for _, c := range []struct {
		kernel any
		order  int
		value  float64
	}{
		{"tanh(gamma=2)", 3, -8.0 / 3},
		{"tanh(gamma=1, offset=-1)", 0, math.Tanh(-1)},
		{"poly(degree=2, gamma=1, offset=-3)", 1, -6},
		{"poly(degree=2.5, gamma=1)", 4, 2.5 * 1.5 * 0.5 * -0.5 / 24},
		{"exp(linear) + tanh(gamma=1)", 3, 1.0/6 - 1.0/3},
		{kernel.Func(func(x, y data.Row) float64 { return math.Cos(x.Dot(y.Vector)) }), 2, -0.5},
	} {
		if f := finding(check(t, c.kernel, nil), mercer.Taylor); f.Order == nil || *f.Order != c.order || math.Abs(f.Value-c.value) > 1e-6 {
			t.Errorf("%v: %+v", c.kernel, f)
		}
	}
	if r := check(t, "poly(degree=1.5, offset=0)", nil); r.Valid || !r.Proof {
		t.Errorf("a power that is not real is %v", r)
	}
}

func TestTheTransformOfAnIntervalIsLeastWhereSincIs(t *testing.T) {
	f := finding(check(t, "box(length=1)", nil), mercer.Fourier)
	if f.Frequency == nil || math.Abs(*f.Frequency-4.493) > 0.15 || math.Abs(f.Value+0.4345) > 0.02 {
		t.Errorf("%+v", f)
	}
}

func TestAFunctionOfYourOwnGetsEvidenceOrACounterexample(t *testing.T) {
	radial := func(f func(r float64) float64) kernel.Func {
		return func(x, y data.Row) float64 { return f(math.Sqrt(x.SquaredDistance(y.Vector))) }
	}
	if r := check(t, radial(func(r float64) float64 { return 1 / (1 + r*r) }), nil); !r.Valid || r.Proof || !finding(r, mercer.Fourier).Passed {
		t.Errorf("Cauchy's is %v: %+v", r, r.Findings)
	}
	for name, k := range map[string]kernel.Func{
		"a power above 2":                radial(func(r float64) float64 { return math.Exp(-r * r * r) }),
		"a cycle in the distance, in 3D": radial(func(r float64) float64 { return math.Exp(-2 * math.Pow(math.Sin(r), 2)) }),
		"asymmetric":                     func(x, y data.Row) float64 { return x.At(0) * y.At(1) },
	} {
		if r := check(t, k, nil); r.Valid || !r.Proof {
			t.Errorf("%s is %v", name, r)
		}
	}
}

func TestRowsOfTheDataAreNamedAsWitnesses(t *testing.T) {
	d, _ := data.FromRows([][]float64{{50}, {0}, {0.9}, {90}, {1.8}})
	w := finding(check(t, "box(length=1)", d), mercer.Data).Witness
	if w == nil || !slices.Equal(w.Places, []string{"row 2", "row 3", "row 5"}) || math.Abs(w.Sum-(1-math.Sqrt2)) > 1e-12 {
		t.Errorf("%+v", w)
	}
	// Rows that happen to hide the fault do not make it a kernel.
	if r := check(t, "box(length=0.1)", d); r.Valid || !finding(r, mercer.Data).Passed {
		t.Errorf("%v: %+v", r, r.Findings)
	}
	matrix, _ := data.FromRows([][]float64{{1, 2}, {2, 1}})
	if r := check(t, "precomputed", matrix); r.Valid {
		t.Errorf("a matrix with the eigenvalue −1 is %v", r)
	}
}
