package gp

import (
	"math"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/table"
)

// A solvedCase is a model of a case's train.csv, with its test rows and the two columns of expected.csv.
type solvedCase struct {
	*Regressor
	test           *data.Set
	p              *model.Prediction
	means, spreads []float64
}

func solveCase(t *testing.T, name string, settings Regression) solvedCase {
	read := func(file string, options table.Options) *data.Set {
		return must(table.Read(t.Context(), filepath.Join("../testdata/cases", name, file), options)).Set
	}
	c := solvedCase{Regressor: reloaded(must(settings.Fit(t.Context(), read("train.csv", table.Options{})))).(*Regressor)}
	c.test = read("test.csv", table.Options{Schema: &c.Input})
	expected := read("expected.csv", table.Options{})
	_, _, c.means = expected.X.Arrays()
	c.p, c.spreads = must(c.Predict(t.Context(), c.test)), expected.Target.Values
	within(t, "jitter", c.Evidence.Jitter, 0, 0)
	return c
}

func TestRawUnitsJustWork(t *testing.T) {
	c := solveCase(t, "gp-raw-units", Regression{})
	within(t, "RMSE", floats.Distance(c.p.Value, c.test.Target.Values, 2)/math.Sqrt(float64(c.test.Len())), 0, 30)
	within(t, "length", learned(c.Regressor)[1], 7000, 10500)
	within(t, "noise", math.Sqrt(*c.Settings.Noise), 35, 52)
	within(t, "evidence", c.Evidence.LogMarginalLikelihood, -342.526, -342)
	near(t, "mean", c.p.Value, c.means, 10)
	for i, want := range c.spreads {
		within(t, "sd", c.p.FunctionSD[i], 0.8*want, 1.2*want)
	}
}

func TestAVarianceIsNeverNegative(t *testing.T) {
	k := kernel.Scaled{Kernel: kernel.RBF{Length: 0.15}, Factor: 1e8}
	c := solveCase(t, "gp-negative-variance", Regression{Kernel: k, Noise: new(1e-10), Mean: Fixed(0)})
	near(t, "mean", c.p.Value, c.means, 0.01)
	covariance := must(c.Covariance(t.Context(), c.test))
	for i, want := range c.spreads {
		for _, variance := range []float64{c.p.FunctionSD[i] * c.p.FunctionSD[i], covariance.At(i, i)} {
			within(t, "variance", variance, max(0, 0.999*want-0.01), min(1e8, 1.001*want+0.01))
		}
	}
}

func TestAPeriodicKernelIsValidInTwoDimensions(t *testing.T) {
	k := kernel.Scaled{Kernel: kernel.Periodic{Period: 1, Length: 1}, Factor: 1}
	c := solveCase(t, "periodic-2d", Regression{Kernel: k, Noise: new(0.01), Mean: Fixed(0)})
	near(t, "mean", c.p.Value, c.means, 1e-7)
	near(t, "variance", floats.MulTo(make([]float64, c.test.Len()), c.p.FunctionSD, c.p.FunctionSD), c.spreads, 1e-7)
}
