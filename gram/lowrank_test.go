package gram_test

import (
	"errors"
	"math"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

func TestLowRankFindsTheRank(t *testing.T) {
	d := normalRows(t, 3, 5000, 3)
	for _, c := range []struct {
		kernel      kernel.Kernel
		least, most int
	}{
		{kernel.Linear{}, 3, 3},
		{kernel.Poly{Degree: 3, Gamma: 1, Offset: new(1.0)}, 20, 20},
		{kernel.RBF{Gamma: 0.05}, 100, 599},
	} {
		f, err := gram.LowRank(t.Context(), c.kernel, d, linalg.Pivoting{Rank: 600})
		if err != nil {
			t.Fatal(err)
		}
		if rank := len(f.Pivots); !f.Exact() || rank < c.least || rank > c.most {
			t.Errorf("%T has rank %d, exact: %v", c.kernel, rank, f.Exact())
		}
		for i := 0; i < d.Len(); i += 7 {
			j := (i * 31) % d.Len()
			if got, want := simd.Dot(f.Factor.Row(i), f.Factor.Row(j)), c.kernel.Eval(d.Row(i), d.Row(j)); math.Abs(got-want) > 1e-10*(1+math.Abs(want)) {
				t.Fatalf("%T: entry (%d, %d) is %v, want %v", c.kernel, i, j, got, want)
			}
		}
	}
}

func TestNystromFeaturesAreTheFactorsRows(t *testing.T) {
	d, k := normalRows(t, 4, 700, 5), kernel.RBF{Gamma: 0.3}
	f, err := gram.LowRank(t.Context(), k, d, linalg.Pivoting{Rank: 201})
	if err != nil {
		t.Fatal(err)
	}
	nystrom, err := gram.NewNystrom(k, d, f)
	if err != nil {
		t.Fatal(err)
	}
	features := linalg.NewDense(700, 201)
	if err := nystrom.Features(t.Context(), features, d); err != nil {
		t.Fatal(err)
	}
	squares, products := features.RowDots(features), features.RowDots(f.Factor)
	for i, residual := range f.Residual {
		if math.Abs(squares[i]+residual-1) > 1e-11 || math.Abs(products[i]-squares[i]) > 1e-11 {
			t.Fatalf("row %d: φ·φ is %v, φ·F is %v and the residual %v", i, squares[i], products[i], residual)
		}
	}
}

func TestLowRankRefusesAnIndefiniteKernel(t *testing.T) {
	bump := kernel.Func(func(x, y data.Row) float64 { return max(0, 1-x.SquaredDistance(y.Vector)) })
	if _, err := gram.LowRank(t.Context(), bump, normalRows(t, 5, 100, 2), linalg.Pivoting{Rank: 100}); !errors.Is(err, data.ErrInvalid) {
		t.Errorf("the error is %v", err)
	}
}
