package mercer_test

import (
	"math"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/mercer"
)

func portraitOf(t *testing.T, k kernel.Kernel, draws int) *mercer.Portrait {
	t.Helper()
	r, err := mercer.Check(t.Context(), k, nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := r.Portrait(t.Context(), draws, 1)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestThePortraitOfAGaussianHasItsTransformAndCovariance(t *testing.T) {
	const draws = 4000
	p := portraitOf(t, kernel.RBF{Gamma: 0.5}, draws)
	for k, w := range p.Frequencies {
		if want := math.Sqrt(2*math.Pi) * math.Exp(-w*w/2); math.Abs(p.Transform[k]-want) > 0.02 {
			t.Fatalf("the transform at %v is %v, and not %v", w, p.Transform[k], want)
		}
	}
	if len(p.Frequencies) == 0 || p.Frequencies[len(p.Frequencies)-1] < 3 {
		t.Errorf("the transform ends early: %v", p.Frequencies)
	}
	for _, j := range []int{100, 110, 160} {
		covariance, distance := 0.0, p.Xs[j]-p.Xs[100]
		for _, f := range p.Draws {
			covariance += f[100] * f[j] / draws
		}
		if want := math.Exp(-distance * distance / 2); math.Abs(covariance-want) > 0.08 {
			t.Errorf("at the distance %v, draws have the covariance %v, and not %v", distance, covariance, want)
		}
	}
}

func TestWhatIsNoKernelHasNegativeEigenvaluesAndNoDraws(t *testing.T) {
	if p := portraitOf(t, kernel.Box{}, 3); p.Draws != nil || slices.Min(p.Eigenvalues) >= 0 || slices.Min(p.Transform) >= 0 {
		t.Errorf("there are %d draws, and the least eigenvalue is %v", len(p.Draws), slices.Min(p.Eigenvalues))
	}
}
