package gp

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// generate returns rows that are uniform in the unit cube, with a target each.
func generate(seed uint64, rows, columns int, target func(x []float64, r *rand.Rand) float64) *data.Set {
	random, values, y := rand.New(rand.NewPCG(seed, 7)), make([]float64, rows*columns), make([]float64, rows)
	for i := range y {
		x := values[i*columns:][:columns]
		for j := range x {
			x[j] = random.Float64()
		}
		y[i] = target(x, random)
	}
	return &data.Set{X: must(data.NewDense(rows, columns, values)), Target: &data.Target{Name: "y", Values: y}}
}

func wave(x []float64) float64 { return math.Sin(2*math.Pi*x[0]) + x[len(x)-1] }

// noisyWave has noise of variance 0.01.
func noisyWave(x []float64, r *rand.Rand) float64 { return wave(x) + 0.1*r.NormFloat64() }

// classOf draws a class from a softmax of smooth scores.
func classOf(classes int) func(x []float64, r *rand.Rand) float64 {
	return func(x []float64, r *rand.Rand) (class float64) {
		best := math.Inf(-1)
		for c := range classes {
			if score := trueScore(x, c, classes) - math.Log(r.ExpFloat64()); score > best {
				best, class = score, float64(c)
			}
		}
		return class
	}
}

func trueScore(x []float64, class, classes int) float64 {
	return 2 * math.Sin(2*math.Pi*(x[0]+float64(class)/float64(classes)))
}

func weighted(d *data.Set) *data.Set {
	w := *d
	for i := range d.Len() {
		w.Weights = append(w.Weights, 0.5+float64(i%4))
	}
	return &w
}

func withVariances(d *data.Set) *data.Set {
	v := *d
	for i := range d.Len() {
		v.Variances = append(v.Variances, 0.02*float64(i%3))
	}
	return &v
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	for i := range got {
		if !(math.Abs(got[i]-want[i]) <= tolerance) {
			t.Errorf("%s: value %d is %v, want %v", what, i, got[i], want[i])
			return
		}
	}
}

func within(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if !(low <= got && got <= high) {
		t.Errorf("%s is %v, want %v to %v", what, got, low, high)
	}
}

// samePosterior compares two regressors' predictions and likelihoods.
func samePosterior(t *testing.T, got, want model.Model, at *data.Set, tolerance float64) {
	t.Helper()
	p, q := must(got.Predict(t.Context(), at)), must(want.Predict(t.Context(), at))
	near(t, "mean", p.Value, q.Value, tolerance)
	near(t, "sd", p.SD, q.SD, tolerance)
	near(t, "sd of the function", p.FunctionSD, q.FunctionSD, tolerance)
}

func evidenceOf(m model.Model) []float64 {
	return []float64{m.Summary().Evidence.LogMarginalLikelihood}
}

func reloaded(m model.Model) model.Model {
	var file bytes.Buffer
	must(0, model.Save(&file, m))
	return must(model.Load(&file))
}

// listening returns a context whose notices are added to heard.
func listening(t *testing.T, heard *string) context.Context {
	var mutex sync.Mutex
	return job.WithNotices(t.Context(), func(message string) {
		mutex.Lock()
		defer mutex.Unlock()
		*heard += message + "\n"
	})
}
