package gram

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// BenchmarkFusedProduct gives the Gaussian product's rate on all cores. It
// counts only the 2·columns operations of an entry's dot product.
func BenchmarkFusedProduct(b *testing.B) {
	const n, moved, rounds = 16384, 768, 1 << 18
	for _, path := range simd.Paths[:len(simd.Paths)-1] {
		restore := path.Use()
		peak := 0.0
		b.Run(path.Name+"/peak", func(b *testing.B) {
			for b.Loop() {
				par.For(runtime.GOMAXPROCS(0), func(int) { simd.For[float32]().Spin(rounds) })
			}
			peak = float64(runtime.GOMAXPROCS(0)*b.N) * 24 * 64 * rounds / float64(b.Elapsed().Nanoseconds())
			b.ReportMetric(peak, "GFLOP/s")
		})
		for _, width := range []int{8, 100, 256, 784} {
			m, err := New(b.Context(), kernel.RBF{Gamma: 1 / float64(width)}, generated(1, n, width, normal), Options{})
			if err != nil {
				b.Fatal(err)
			}
			name := fmt.Sprintf("%s/columns=%d", path.Name, width)
			b.Run(name+"/float32", func(b *testing.B) { timeProduct(b, m.Single(), n, moved, width, peak) })
			b.Run(name+"/float64", func(b *testing.B) { timeProduct(b, m.Double(), n, moved, width, peak/2) })
		}
		restore()
	}
}

func timeProduct[T Float](b *testing.B, o *Operator[T], n, moved, width int, peak float64) {
	b.Helper()
	out, rows, weights := make([]float64, n), data.Positions[int32](0, n), make([]float64, moved)
	for b.Loop() {
		if err := o.AddProduct(b.Context(), out, rows, rows[:moved], weights); err != nil {
			b.Fatal(err)
		}
	}
	entries := float64(b.N*n*moved) / float64(b.Elapsed().Nanoseconds())
	b.ReportMetric(entries, "Gentries/s")
	b.ReportMetric(2*float64(width)*entries, "GFLOP/s")
	b.ReportMetric(200*float64(width)*entries/peak, "%peak")
}
