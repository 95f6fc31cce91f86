package linalg

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// measure times run, which does the given multiple of n³ operations, after each untimed reset.
func measure(b *testing.B, cubes float64, setUp func(b *testing.B, rng *rand.Rand, n int) (reset func(), run func() error)) {
	b.Helper()
	for _, n := range []int{500, 2000, 8000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			reset, run := setUp(b, rand.New(rand.NewPCG(1, 2)), n)
			for b.Loop() {
				b.StopTimer()
				reset()
				b.StartTimer()
				check(b, run())
			}
			b.ReportMetric(cubes*float64(n*n*n*b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		})
	}
}

func BenchmarkProduct(b *testing.B) {
	measure(b, 0.25, func(b *testing.B, rng *rand.Rand, n int) (func(), func() error) {
		x, y, c := randomDense(rng, n/2, n/2), randomDense(rng, n/2, n/2), NewDense(n/2, n/2)
		return c.Zero, func() error { return c.AddProduct(b.Context(), 1, x, y.T()) }
	})
}

func BenchmarkCholesky(b *testing.B) {
	measure(b, 1.0/3, func(b *testing.B, rng *rand.Rand, n int) (func(), func() error) {
		s, work := randomDefinite(rng, n), NewSymmetric(n)
		return func() { work.Copy(s) }, func() error {
			_, err := work.Cholesky(b.Context())
			return err
		}
	})
}

func BenchmarkForwardRows(b *testing.B) {
	measure(b, 0.25, func(b *testing.B, rng *rand.Rand, n int) (func(), func() error) {
		c, x, work := mustFactor(b, randomDefinite(rng, n)), randomDense(rng, n/4, n), NewDense(n/4, n)
		return func() { work.Copy(x) }, func() error { return c.ForwardRows(b.Context(), work) }
	})
}

func BenchmarkForwardFewRows(b *testing.B) {
	for _, n := range []int{1271, 6011} {
		rng := rand.New(rand.NewPCG(1, 2))
		c := mustFactor(b, randomDefinite(rng, n))
		for _, rows := range []int{1, fewRows, fewRows + 1} {
			x, work := randomDense(rng, rows, n), NewDense(rows, n)
			b.Run(fmt.Sprint(n, "/", rows), func(b *testing.B) {
				for b.Loop() {
					work.Copy(x)
					check(b, c.ForwardRows(b.Context(), work))
				}
			})
		}
	}
}

func BenchmarkInverse(b *testing.B) {
	measure(b, 2.0/3, func(b *testing.B, rng *rand.Rand, n int) (func(), func() error) {
		c, work := mustFactor(b, randomDefinite(rng, n)), NewSymmetric(n)
		return func() { work.Copy(&Symmetric{n, c.stored}) }, func() error {
			_, err := (&Cholesky{n, work.stored}).Inverse(b.Context())
			return err
		}
	})
}
