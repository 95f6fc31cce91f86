package calibrate_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/calibrate"
)

// coupleDirectly solves the optimality conditions [Q 1; 1ᵀ 0]·[p; λ] = [0; 1].
func coupleDirectly(t *testing.T, k int, pairwise []float64) []float64 {
	system, right := mat.NewSymDense(k+1, nil), mat.NewVecDense(k+1, nil)
	right.SetVec(k, 1)
	for i := range k {
		system.SetSym(i, k, 1)
		for j := i + 1; j < k; j, pairwise = j+1, pairwise[1:] {
			r := pairwise[0]
			system.SetSym(i, j, -r*(1-r))
			system.SetSym(i, i, system.At(i, i)+(1-r)*(1-r))
			system.SetSym(j, j, system.At(j, j)+r*r)
		}
	}
	var p mat.VecDense
	if err := p.SolveVec(system, right); err != nil {
		t.Fatal(err)
	}
	return p.RawVector().Data[:k]
}

func TestCouplingIsTheMinimum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var coupler calibrate.Coupler
	for range 300 {
		k, sharpness := 2+random.IntN(25), math.Exp(3*random.NormFloat64())
		pairwise, p := make([]float64, k*(k-1)/2), make([]float64, k)
		for n := range pairwise {
			pairwise[n] = calibrate.Sigmoid{Slope: sharpness}.At(random.NormFloat64())
		}
		coupler.Couple(p, pairwise)
		if want := coupleDirectly(t, k, pairwise); !floats.EqualApprox(p, want, 1e-5) || slices.Min(p) < 0 || math.Abs(floats.Sum(p)-1) > 1e-12 {
			t.Fatalf("got %v, want %v", p, want)
		}
	}
}

func BenchmarkCouple26(b *testing.B) {
	const k = 26
	random := rand.New(rand.NewPCG(1, 1))
	var pairwise []float64
	for i := range k {
		for j := i + 1; j < k; j++ {
			pairwise = append(pairwise, calibrate.Sigmoid{Slope: 1}.At(float64(i-j)/2+random.NormFloat64()))
		}
	}
	var coupler calibrate.Coupler
	for p := make([]float64, k); b.Loop(); {
		coupler.Couple(p, pairwise)
	}
}
