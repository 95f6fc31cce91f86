package linalg

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/simd"
)

func TestASemidefiniteSystemGetsItsShortestSolution(t *testing.T) {
	const n = 45
	rng := rand.New(rand.NewPCG(1, 2))
	for _, rank := range []int{1, 37, 90} {
		x, s := randomDense(rng, n, rank), NewSymmetric(n)
		check(t, s.AddProduct(t.Context(), 1, x, x.T()))
		solver, err := s.Semidefinite(t.Context(), slices.Repeat([]float64{1}, n))
		check(t, err)

		var svd mat.SVD
		var want mat.VecDense
		b := s.MulVec(randomVector(rng, n))
		svd.Factorize(toGonum(s), mat.SVDFull)
		svd.SolveVecTo(&want, column(b), min(rank, n))
		if got := solver.Solve(b); !mat.EqualApprox(column(got), &want, 1e-9) {
			t.Errorf("rank %d: the solution is not the pseudoinverse's", rank)
		}
		rows := NewDense(1, n)
		rows.SetRow(0, b)
		forms, err := solver.Forms(t.Context(), rows)
		check(t, err)
		near(t, "b·A⁺·b", column(forms), column([]float64{simd.Dot(b, want.RawVector().Data)}))
	}
}
