package kernel_test

import (
	"testing"

	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/kerneltest"
	"github.com/kernfit/kernfit/spec"
)

func parse(tb testing.TB, text string) kernel.Kernel {
	tb.Helper()
	k, err := spec.ParseKernel(text)
	if err != nil {
		tb.Fatal(err)
	}
	return k
}

func TestKernelsAndTheirAlgebraPassTheBattery(t *testing.T) {
	for _, text := range []string{
		"const", "white", "ard", "ard(length=[1, 2, 3, 4, inf])", "ard(laplace)", "ard(poly(degree=2))", "ard(linear, length=2)",
		"periodic", "periodic(period=1.7)", "2.5*rbf", "rbf + const + linear", "rbf + 0.1*white", "rbf*laplace + 2*rbf",
		"3*rbf(on=1) + periodic(period=2.3, on=[1, 3])*rbf(length=2)*poly", "(rbf + linear)^3", "exp(0.1*linear)",
		"normalize(poly)", "normalize(2*ard(linear) + 3*white + periodic(period=3))", "normalize(linear)", "on(ard + linear, [2, 5])",
	} {
		if err := kerneltest.Check(parse(t, text), kerneltest.Options{}); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}
