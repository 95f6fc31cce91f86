package kernel_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/svm"
)

func Example() {
	d, _ := data.FromRows([][]float64{{0, 1}, {1, 1}})
	// θ₀·exp(−θ₁‖x − y‖²/2) + θ₂ + θ₃·x·y, with θ = (1, 4, 10, 5)
	k, err := kernel.Resolve(kernel.Sum{Terms: []kernel.Kernel{
		kernel.RBF{Gamma: 2}, kernel.Scaled{Kernel: kernel.Const{}, Factor: 10}, kernel.Scaled{Kernel: kernel.Linear{}, Factor: 5},
	}}, d)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.4f\n", k.Eval(d.Row(0), d.Row(1)))
	// Output: 15.1353
}

func between(t *testing.T, k kernel.Kernel, d *data.Set) float64 {
	t.Helper()
	k, err := kernel.Resolve(k, d)
	if err != nil {
		t.Fatal(err)
	}
	return k.Eval(d.Row(0), d.Row(1))
}

func TestKernelsHaveTheirFormulas(t *testing.T) {
	d, _ := data.FromRows([][]float64{{0.1, 0.5}, {0.4, 0.1}}) // ½ apart, with the dot product 0.09
	sinc := func(x float64) float64 { return math.Sin(math.Pi*x) / (math.Pi * x) }
	for text, want := range map[string]float64{
		"ard(length=[0.3, 0.2])":      math.Exp(-2.5),
		"matern(nu=1.5, length=0.5)":  (1 + math.Sqrt(3)) * math.Exp(-math.Sqrt(3)),
		"matern(nu=2.5, length=0.5)":  (1 + math.Sqrt(5) + 5.0/3) * math.Exp(-math.Sqrt(5)),
		"matern(nu=2, length=1)":      1.6248388986351774 / 2, // K₂(1)/2
		"matern(nu=0.125, length=1)":  0.32034934568944473,    // from SciPy's Bessel function
		"rq(length=0.5, alpha=2)":     1 / 1.25 / 1.25,
		"periodic(period=2)":          math.Exp((math.Cos(0.3*math.Pi) + math.Cos(0.4*math.Pi) - 2) / 1.41421 / 1.41421),
		"infpoly(gamma=1)":            1 / 0.91,
		"sinc(length=1)":              sinc(0.3) * sinc(0.4),
		"chi2(gamma=2)":               math.Exp(-2 * (0.09/0.5 + 0.16/0.6)),
		"bilinear(m=[[2,1],[1,3]])":   0.1*0.9 + 0.5*0.7,
		"(2*linear + 1)^3*exp(const)": 1.18 * 1.18 * 1.18 * math.E,
		"normalize(linear)":           0.09 / math.Sqrt(0.26*0.17),
		"linear(on=2) + white":        0.05,

		"integral(linear, z=[[1, 0], [1, 1]])": 0.1*0.4 + 0.6*0.5,
	} {
		if got := between(t, parse(t, text), d); math.Abs(got-want) > 1e-13 {
			t.Errorf("%s gives %v, want %v", text, got, want)
		}
	}
}

func TestMaternOfAnyOrderMeetsTheClosedForms(t *testing.T) {
	for _, nu := range []float64{0.5, 1.5, 11.5} {
		closed, tabled := kernel.Matern{Nu: nu, Length: 1}.Form(), kernel.Matern{Nu: math.Nextafter(nu, 99), Length: 1}.Form()
		for s := 1e-45; s < 1e9; s *= 1.7 {
			if got, want := tabled.Map(s), closed.Map(s); !(math.Abs(got-want) < 1e-13) {
				t.Fatalf("ν = %v at %v: %v, want %v", nu, s, got, want)
			}
		}
	}
}

func TestStringKernelsCountWhatTextsShare(t *testing.T) {
	for _, c := range []struct {
		kernel, x, y string
		want         float64
	}{
		{"spectrum(k=2)", "ababa", "bab", 4},
		{"spectrum(k=2)", "日本語", "本語", 1},
		{"subsequence(k=2, decay=0.5)", "car", "cat", math.Pow(0.5, 4)},
		{"subsequence(k=2, decay=0.5)", "car", "car", 2*math.Pow(0.5, 4) + math.Pow(0.5, 6)},
		{"subsequence(k=3, decay=0.5)", "a-b--c", "abc", math.Pow(0.5, 9)},
	} {
		d := &data.Set{X: data.Zeros(2, 0), Text: []data.TextColumn{{Name: "word", Values: []string{c.x, c.y}}}}
		if got := between(t, parse(t, c.kernel), d); got != c.want {
			t.Errorf("%s of %s and %s is %v, want %v", c.kernel, c.x, c.y, got, c.want)
		}
	}
}

func TestTheSquareOfTheDotProductIsItsExplicitMap(t *testing.T) {
	d, _ := data.FromRows([][]float64{{1, 2}, {3, -5}})
	monomials := kernel.MapFunc(func(x data.Row) []float64 { return []float64{x.At(0) * x.At(0), x.At(0) * x.At(1), x.At(1) * x.At(1)} })
	explicit := kernel.Explicit{Map: monomials, Kernel: kernel.Bilinear{M: [][]float64{{1, 0, 0}, {0, 2, 0}, {0, 0, 1}}}}
	if a, b := between(t, explicit, d), between(t, parse(t, "linear^2"), d); a != 49 || b != 49 {
		t.Errorf("the map gives %v and the power %v, want 49", a, b)
	}
}

// A single Gaussian's scores are z and z² − 1. On these rows they are uncorrelated, with mean squares 1 and ½.
func TestTheFisherKernelOfOneGaussianHasItsClosedForm(t *testing.T) {
	var rows [][]float64
	for _, z := range []float64{math.Sqrt(1.5), -math.Sqrt(1.5), 0} {
		rows = append(rows, []float64{100 + 7*z})
	}
	d, _ := data.FromRows(rows)
	if got, want := between(t, kernel.Fisher{Components: 1}, d), -1.5+0.25/0.5; math.Abs(got-want) > 1e-9 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheFisherKernelsMixtureFindsClusters(t *testing.T) {
	var rows [][]float64
	for i := range 300 {
		centre := float64(i % 3 / 2 * 10)
		rows = append(rows, []float64{centre + math.Sin(float64(i)), math.Cos(float64(7*i)) - centre})
	}
	d, _ := data.FromRows(rows)
	k, err := kernel.Resolve(kernel.Fisher{Components: 2}, d)
	if err != nil {
		t.Fatal(err)
	}
	for _, g := range k.(kernel.Fisher).Model.(kernel.Mixture).Components {
		if math.Abs(g.Mean[0]-30*(2.0/3-g.Weight)) > 0.1 || math.Abs(g.SD[1]-math.Sqrt(0.5)) > 0.05 {
			t.Errorf("%+v", g)
		}
	}
}

func TestARowOutsideTheDomainIsRefusedInTrainingAndInPrediction(t *testing.T) {
	inside, _ := data.FromRows([][]float64{{0.1}, {0.5}, {0.9}})
	outside, _ := data.FromRows([][]float64{{0.1}, {-1}, {0.9}})
	target := &data.Target{Values: []float64{1, 2, 3}}
	for _, text := range []string{"infpoly(gamma=1)", "chi2", "rbf + 2*normalize(infpoly(gamma=1, on=1))"} {
		settings := svm.SVR{Kernel: parse(t, text)}
		m, err := settings.Fit(t.Context(), inside.WithTarget(target))
		if err != nil {
			t.Fatal(err)
		}
		_, errFit := settings.Fit(t.Context(), outside.WithTarget(target))
		_, errPredict := m.Predict(t.Context(), outside)
		for _, err := range []error{errFit, errPredict} {
			if err == nil || !strings.Contains(err.Error(), "row 2") {
				t.Errorf("%s: %v", text, err)
			}
		}
	}
}

func TestTheDefaultInfPolyTakesANewRowOfAnyLength(t *testing.T) {
	d, _ := data.FromRows([][]float64{{-1}, {1}})
	far, _ := data.FromRows([][]float64{{1e6}})
	k, err := kernel.Resolve(kernel.InfPoly{}, d)
	if err != nil {
		t.Fatal(err)
	}
	if self, err := gram.Diagonal(k, far); err != nil || math.Abs(self[0]-1/(1-0.25*1.4*1.4)) > 1e-9 {
		t.Errorf("k(x, x) is %v, with the error %v", self, err)
	}
}
