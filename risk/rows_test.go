package risk_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// waves returns normal rows, with a noisy smooth function of their first two columns as the target.
func waves(seed uint64, n, width int) *data.Set {
	rng := rand.New(rand.NewPCG(seed, 0))
	x, y := make([]float64, n*width), make([]float64, n)
	for k := range x {
		x[k] = rng.NormFloat64()
	}
	for i := range y {
		y[i] = 3 + math.Sin(2*x[i*width]) + x[i*width+1]/2 + rng.NormFloat64()/10
	}
	return &data.Set{X: must(data.NewDense(n, width, x)), Target: &data.Target{Values: y}}
}

// words returns sparse rows with five values each, and a linear target.
func words(seed uint64, n, width int) *data.Set {
	rng := rand.New(rand.NewPCG(seed, 0))
	starts, y := []int{0}, make([]float64, n)
	var (
		index  []int32
		values []float64
	)
	for i := range y {
		for k := range 5 {
			j, x := k*width/5+rng.IntN(width/5), rng.Float64()
			index, values, y[i] = append(index, int32(j)), append(values, x), y[i]+0.6+x*math.Sin(float64(j))
		}
		starts = append(starts, len(index))
	}
	return &data.Set{X: must(data.NewSparse(width, starts, index, values)), Target: &data.Target{Values: y}}
}

func withTargets(d *data.Set, f func(i int, y float64) float64) *data.Set {
	y := make([]float64, d.Len())
	for i := range y {
		y[i] = f(i, d.Target.Values[i])
	}
	return d.WithTarget(&data.Target{Values: y})
}

// graded turns the target of waves or words into classes 0, 1, ….
func graded(d *data.Set, classes int) *data.Set {
	return withTargets(d, func(_ int, y float64) float64 {
		return min(max(math.Floor(y-3+float64(classes)/2), 0), float64(classes-1))
	})
}

func weighted(d *data.Set) *data.Set {
	w := *d
	for i := range d.Len() {
		w.Weights = append(w.Weights, 0.25+float64(i%4))
	}
	return &w
}

func matrixOf(d *data.Set) *mat.Dense {
	x := mat.NewDense(d.Len(), d.X.Width(), nil)
	x.Apply(func(i, j int, _ float64) float64 { return d.X.Row(i).At(j) }, x)
	return x
}

func predict(m model.Model, d *data.Set) *model.Prediction {
	return must(m.Predict(context.Background(), d))
}

func within(t *testing.T, megabytes float64) context.Context {
	t.Helper()
	return job.WithMemory(t.Context(), int64(megabytes*(1<<20)))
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

func rmse(got, want []float64) (sum float64) {
	for i := range got {
		sum += (got[i] - want[i]) * (got[i] - want[i])
	}
	return math.Sqrt(sum / float64(len(got)))
}
