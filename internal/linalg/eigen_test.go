package linalg

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
)

// withEntries returns the symmetric matrix of a function, which is asked for each pair once.
func withEntries(n int, entry func(i, j int) float64) *Symmetric {
	s := NewSymmetric(n)
	for i := range n {
		for j := range i + 1 {
			s.Set(i, j, entry(i, j))
		}
	}
	return s
}

func TestEigenvectorsAreOrthonormalAndSatisfyTheirEquation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	when := func(condition bool, x float64) float64 {
		if condition {
			return x
		}
		return 0
	}
	for name, entry := range map[string]func(i, j int) float64{
		"random":           func(int, int) float64 { return random.NormFloat64() },
		"zero":             func(int, int) float64 { return 0 },
		"identity":         func(i, j int) float64 { return when(i == j, 1) },
		"nearly identity":  func(i, j int) float64 { return when(i == j, 1) + 1e-16*random.NormFloat64() },
		"tight cluster":    func(i, j int) float64 { return when(i == j, 1) + 1e-14*random.NormFloat64() },
		"ones":             func(int, int) float64 { return 1 },
		"equal categories": func(i, j int) float64 { return when(i == j, 1) - 0.005 },
		"copied columns":   func(i, j int) float64 { return when(i%5 == j%5, 1) },
		"graded":           func(i, j int) float64 { return math.Exp(-float64((i-j)*(i-j)) / 200) },
		"glued Wilkinson": func(i, j int) float64 {
			return when(i == j, math.Abs(float64(i%21-10))) + when(i == j+1, 1e-13+when(i%21 > 0, 1))
		},
	} {
		for _, n := range []int{1, 2, 3, 8, 33, 150} {
			s := withEntries(n, entry)
			reduced, _ := s.Tridiagonal(t.Context())
			values, err := reduced.Eigenvalues()
			if err != nil {
				t.Fatal(err)
			}
			vectors, _ := reduced.Eigenvectors(t.Context(), values)
			worst := 0.0
			for k, v := range vectors {
				miss := s.MulVec(v)
				floats.AddScaled(miss, -values[k], v)
				worst = max(worst, floats.Norm(miss, 2)/reduced.size())
				for j, other := range vectors[:k+1] {
					worst = max(worst, math.Abs(floats.Dot(v, other)-when(j == k, 1)))
				}
			}
			if !(worst < 1e-12) {
				t.Errorf("%s, %d rows: the worst error is %g", name, n, worst)
			}
		}
	}
}

func TestAShiftedTridiagonalAgreesWithCholesky(t *testing.T) {
	const n, c = 45, 2.5
	s := withEntries(n, func(i, j int) float64 { return math.Exp(-math.Abs(float64(i-j)) / 7) })
	x := floats.Span(make([]float64, n), -1, 2)
	reduced, _ := s.Tridiagonal(t.Context())
	logDet, form := reduced.Shifted(c, reduced.Reduce(x))

	shifted := NewSymmetric(n)
	shifted.Add(s, c)
	shifted.Shift(1)
	root, _ := shifted.Cholesky(t.Context())
	if want := floats.Dot(x, root.Solve(x)); !scalar.EqualWithinRel(logDet, root.LogDet(), 1e-12) || !scalar.EqualWithinRel(form, want, 1e-12) {
		t.Errorf("got %v and %v, want %v and %v", logDet, form, root.LogDet(), want)
	}
}
