//go:build linux && (amd64 || arm64)

package cuda

import (
	"context"
	"fmt"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/device"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/kernel"
)

// compare times an operation on the CPU and on the GPU. Where they cross is where a [tuning] should.
// The smallest product gives roundTrip, and the narrowest square perByte.
func compare(b *testing.B, name string, prepare func(ctx context.Context, b *testing.B) (operation func() error)) {
	for _, on := range []string{"cpu", "gpu"} {
		b.Run(name+"/"+on, func(b *testing.B) {
			ctx := b.Context()
			if on == "gpu" {
				g := realGPU(b)
				g.tuning = estimated
				g.roundTrip, g.perByte = 0, 0
				ctx = device.With(ctx, g)
			}
			operation := prepare(ctx, b)
			check(b, operation())
			for b.Loop() {
				check(b, operation())
			}
		})
	}
}

func BenchmarkRound(b *testing.B) {
	for _, c := range []struct {
		rows, columns, width int
		share                float64
	}{{64, 64, 8, 1}, {36_000, 1024, 8, 1}, {1_000_000, 1024, 20, 1}, {12_000, 1024, 784, 1}, {4000, 1024, 5000, 0.005}} {
		d, rows := generated(1, c.rows, c.width, c.share), data.Positions[int32](0, c.rows)
		operator := func(ctx context.Context, b *testing.B) *gram.Operator[float32] {
			m, err := gram.New(ctx, kernel.RBF{Gamma: 1 / (c.share * float64(c.width))}, d, gram.Options{})
			check(b, err)
			return m.Single()
		}
		compare(b, fmt.Sprintf("product/%dx%dx%d", c.rows, c.columns, c.width), func(ctx context.Context, b *testing.B) func() error {
			o, out, weights := operator(ctx, b), make([]float64, c.rows), normal(2, c.columns)
			return func() error { return o.AddProduct(ctx, out, rows, rows[:c.columns], weights) }
		})
		compare(b, fmt.Sprintf("square/%dx%d", c.columns, c.width), func(ctx context.Context, b *testing.B) func() error {
			o, out := operator(ctx, b), make([]float32, c.columns*c.columns)
			return func() error { return o.Square(ctx, out, c.columns, rows[:c.columns], 0) }
		})
	}
}

func BenchmarkCholesky(b *testing.B) {
	for _, n := range []int{1000, 4000, 16_000} {
		compare(b, fmt.Sprint(n), func(ctx context.Context, _ *testing.B) func() error {
			identity := linalg.NewSymmetric(n) // is its own factor
			identity.Shift(1)
			return func() error {
				_, err := identity.Cholesky(ctx)
				return err
			}
		})
	}
}
