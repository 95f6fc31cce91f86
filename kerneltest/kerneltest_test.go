package kerneltest_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/kerneltest"
)

func ExampleCheck() {
	cauchy := kernel.Func(func(x, y data.Row) float64 { return 1 / (1 + x.SquaredDistance(y.Vector)) })
	fmt.Println(kerneltest.Check(cauchy, kerneltest.Options{}))
	// Output: <nil>
}

func TestEveryBuiltInKernelPasses(t *testing.T) {
	for _, k := range []kernel.Kernel{
		kernel.Linear{}, kernel.RBF{}, kernel.RBF{Gamma: 0.5}, kernel.RBF{Length: 3}, kernel.Laplace{}, kernel.Laplace{Length: 2},
		kernel.Poly{}, kernel.Poly{Degree: 2, Gamma: 1, Offset: new(0.0)}, kernel.Poly{Degree: 7, Gamma: 0.1},
		kernel.Tanh{}, kernel.Tanh{Gamma: 0.3, Offset: -1}, kernel.Rescale{Kernel: kernel.Linear{}},
	} {
		_, indefinite := k.(kernel.Tanh)
		if err := kerneltest.Check(k, kerneltest.Options{Indefinite: indefinite}); err != nil {
			t.Errorf("%#v %v", k, err)
		}
	}
	matrix, _ := data.FromRows([][]float64{{2, 1, 0}, {1, 2, 1}, {0, 1, 2}})
	if err := kerneltest.Check(kernel.Precomputed{}, kerneltest.Options{Data: matrix}); err != nil {
		t.Error(err)
	}
}

// twoFaced gives the engine another formula than Eval has.
type twoFaced struct{ kernel.Func }

func (twoFaced) Form() kernel.Form { return kernel.RBF{Gamma: 1.001}.Form() }

// restless narrows each time it is resolved.
type restless struct{ kernel.RBF }

func (k restless) Resolve(*data.Set) (kernel.Kernel, error) {
	return restless{kernel.RBF{Gamma: k.Gamma + 1}}, nil
}

// hasty forgets that the length is squared.
type hasty struct{ kernel.Laplace }

func (k hasty) Resolve(*data.Set) (kernel.Kernel, error) { return k, nil }

func (k hasty) Parameters() []kernel.Parameter {
	return []kernel.Parameter{{Name: "length", Value: k.Length, Effects: []kernel.Effect{{Scale: -1 / k.Length}}}}
}

// cauchy has a parameter and says nothing of its gradient.
type cauchy struct{ width float64 }

func (k cauchy) Eval(x, y data.Row) float64 { return 1 / (1 + x.SquaredDistance(y.Vector)/k.width) }

func (k cauchy) Parameters() []kernel.Parameter {
	return []kernel.Parameter{{Name: "width", Value: k.width, Positive: true}}
}

func (cauchy) WithParameters(values []float64) kernel.Kernel { return cauchy{values[0]} }

func TestYourOwnParameterGetsItsGradientFromDifferences(t *testing.T) {
	k := kernel.Product{Factors: []kernel.Kernel{kernel.RBF{}, kernel.Rescale{Kernel: cauchy{3}}}}
	if err := kerneltest.Check(k, kerneltest.Options{}); err != nil {
		t.Error(err)
	}
}

// exactCauchy gives its own gradient, times a factor that ought to be 1.
type exactCauchy struct {
	cauchy
	factor float64
}

func (k exactCauchy) WithParameters(values []float64) kernel.Kernel {
	return exactCauchy{cauchy{values[0]}, k.factor}
}

func (k exactCauchy) AddGradient(gradient []float64, x, y data.Row, weight float64) {
	value := k.Eval(x, y)
	gradient[0] += k.factor * weight * value * (1 - value) / k.width
}

func TestYourOwnGradientIsUsed(t *testing.T) {
	right, wrong := kerneltest.Check(exactCauchy{cauchy{3}, 1}, kerneltest.Options{}), kerneltest.Check(exactCauchy{cauchy{3}, 2}, kerneltest.Options{})
	if right != nil || wrong == nil {
		t.Errorf("the right gradient gives %v, and twice that %v", right, wrong)
	}
}

func TestEachFaultIsReportedByName(t *testing.T) {
	distance := func(x, y data.Row) float64 { return x.SquaredDistance(y.Vector) }
	for _, c := range []struct {
		fault  string
		kernel kernel.Kernel
	}{
		{"definiteness", kernel.Tanh{}},
		{"definiteness", kernel.Poly{Offset: new(-1.0)}},
		{"definiteness", kernel.Func(func(x, y data.Row) float64 { return math.Exp(-math.Pow(distance(x, y)/9, 2)) })},
		{"symmetry", kernel.Func(func(x, y data.Row) float64 { return x.At(0) * y.At(1) })},
		{"values", kernel.Func(func(x, y data.Row) float64 { return math.Sin(distance(x, y)) / distance(x, y) })},
		{"storage", kernel.Func(func(x, y data.Row) float64 { return float64(len(x.Values) * len(y.Values)) })},
		{"panic", kernel.Func(func(x, y data.Row) float64 { return x.Values[4] * y.Values[4] })},
		{"engine", twoFaced{kernel.RBF{Gamma: 1}.Eval}},
		{"defaults", restless{}},
		{"gradient", hasty{kernel.Laplace{Length: 2}}},
		{"gamma is -1", kernel.RBF{Gamma: -1}},
	} {
		if err := kerneltest.Check(c.kernel, kerneltest.Options{}); err == nil || !strings.Contains(err.Error(), c.fault) {
			t.Errorf("want %s, got %v", c.fault, err)
		}
	}
}
