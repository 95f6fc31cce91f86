package online_test

import (
	"math/rand/v2"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/online"
)

// A source invents row i, and its target.
type source func(random *rand.Rand, i int) (x []float64, y float64)

func (s source) rows(t testing.TB, n int) *data.Set {
	random, rows, target := rand.New(rand.NewPCG(1, 2)), make([][]float64, n), make([]float64, n)
	for i := range rows {
		rows[i], target[i] = s(random, i)
	}
	return must(data.FromRows(rows))(t).WithTarget(&data.Target{Values: target})
}

func normal(random *rand.Rand, columns int) []float64 {
	x := make([]float64, columns)
	for j := range x {
		x[j] = random.NormFloat64()
	}
	return x
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// run starts a learner on the first rows of d, and has it learn from all.
func run(t testing.TB, e online.Estimator, d *data.Set) (online.Learner, []online.Answer) {
	t.Helper()
	l := must(e.Start(d.Slice(0, min(d.Len(), 200))))(t)
	return l, must(l.Learn(t.Context(), d))(t)
}
