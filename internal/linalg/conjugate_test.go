package linalg

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

// blockwise applies f to each n values of a vector.
func blockwise(n int, f func([]float64) []float64) Map {
	return func(_ context.Context, x []float64) (y []float64, _ error) {
		for part := range slices.Chunk(x, n) {
			y = append(y, f(part)...)
		}
		return y, nil
	}
}

func TestConjugateGradientsSolveSeveralSystems(t *testing.T) {
	const n = 75
	rng := rand.New(rand.NewPCG(1, 2))
	a := randomDefinite(rng, n)
	factor, b := mustFactor(t, a), slices.Concat(randomVector(rng, n), make([]float64, n), randomVector(rng, n))
	want, _ := blockwise(n, factor.Solve)(t.Context(), b)
	for most, precondition := range map[int]Map{40: nil, 1: blockwise(n, factor.Solve)} {
		s, err := Conjugate{Apply: blockwise(n, a.MulVec), Precondition: precondition, Systems: 3, Goal: 1e-12, Steps: 100}.Solve(t.Context(), b)
		check(t, err)
		near(t, "the solution", column(s.X), column(want))
		if s.Steps > most || s.Residual > 1e-12 {
			t.Errorf("%d steps leave %v; want at most %d", s.Steps, s.Residual, most)
		}
	}
}

func TestConjugateGradientsSayWhyTheyStop(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	a, b := randomDefinite(rng, 50), randomVector(rng, 50)
	c := Conjugate{Apply: blockwise(50, a.MulVec), Goal: 1e-12, Steps: 3}
	if s, err := c.Solve(t.Context(), b); err != nil || s.Steps != 3 || s.Residual <= c.Goal {
		t.Errorf("with too few steps: %d steps, residual %v, error %v", s.Steps, s.Residual, err)
	}
	a.Shift(-20)
	if _, err := c.Solve(t.Context(), b); !errors.Is(err, ErrIndefinite) {
		t.Errorf("a negative matrix gives %v", err)
	}
}

func TestIncompleteCholeskyOfASingularMatrix(t *testing.T) {
	x, s := randomDense(rand.New(rand.NewPCG(5, 6)), 301, 45), NewSymmetric(301)
	x.SetRow(7, make([]float64, 45))
	check(t, s.AddProduct(t.Context(), 1, x, x.T()))
	f, err := IncompleteCholesky(t.Context(), s, s.Diagonal(), Pivoting{Rank: 301, Tolerance: 1e-11})
	check(t, err)
	if len(f.Pivots) != 45 || !f.Exact() {
		t.Errorf("the rank is %d, want 45", len(f.Pivots))
	}
	near(t, "F·Fᵀ", times(toGonum(f.Factor), toGonum(f.Factor.T())), toGonum(s))
	square, _ := s.Square(t.Context(), f.Pivots)
	near(t, "the pivots' factor", lower(f.Root()), lower(mustFactor(t, square)))
}
