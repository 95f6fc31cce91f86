package gram_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

func resolved(tb testing.TB, text string, d *data.Set) kernel.Kernel {
	tb.Helper()
	k, err := spec.ParseKernel(text)
	if err == nil {
		k, err = kernel.Resolve(k, d)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return k
}

func randomWeights(n int) *linalg.Symmetric {
	w, random := linalg.NewSymmetric(n), rand.New(rand.NewPCG(1, 2))
	for i := range n {
		for j := range i + 1 {
			w.Set(i, j, random.NormFloat64())
		}
	}
	return w
}

func TestTheGradientOfARDIsTheTextbookSum(t *testing.T) {
	d, w := normalRows(t, 1, 150, 3), randomWeights(150)
	k, lengths := resolved(t, "2*ard(length=[0.5, 1, 3])", d), []float64{0.5, 1, 3}
	want := make([]float64, 4)
	for i := range d.Len() {
		for j := range d.Len() {
			term := w.At(i, j) * k.Eval(d.Row(i), d.Row(j))
			want[0] += term / 2
			for c, length := range lengths {
				gap := (d.Row(i).At(c) - d.Row(j).At(c)) / length
				want[1+c] += term * gap * gap / length
			}
		}
	}
	got, err := gram.Contract(t.Context(), k, d, w)
	if err != nil || !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-10 }) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestAGradientHasTheSameBitsOnAnyNumberOfThreads(t *testing.T) {
	d, w := normalRows(t, 1, 500, 3), randomWeights(500)
	k := resolved(t, "2*ard(matern) + normalize(poly)*periodic(period=2)", d)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one, _ := gram.Contract(t.Context(), k, d, w)
	runtime.GOMAXPROCS(5)
	if five, err := gram.Contract(t.Context(), k, d, w); err != nil || !slices.Equal(one, five) {
		t.Errorf("%v on one thread, and %v, %v on five", one, five, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := gram.Contract(ctx, k, d, w); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gives %v", err)
	}
}

func TestWhiteNoiseAddsOnlyToTheTrainingDiagonal(t *testing.T) {
	twins, _ := data.FromRows([][]float64{{1}, {1}, {2}})
	for _, d := range []*data.Set{twins, twins.Subset([]int{0, 0, 2})} {
		basis, err := gram.NewBasis(resolved(t, "const + 0.5*white", d), d)
		if err != nil {
			t.Fatal(err)
		}
		square, cross := linalg.NewSymmetric(3), linalg.NewDense(3, 3)
		if err := errors.Join(basis.Fill(t.Context(), square), basis.Cross(t.Context(), cross, d)); err != nil {
			t.Fatal(err)
		}
		if square.At(0, 0) != 1.5 || square.At(0, 1) != 1 || cross.At(0, 0) != 1 {
			t.Errorf("a row has %v with itself, %v with its twin, and %v when it is predicted", square.At(0, 0), square.At(0, 1), cross.At(0, 0))
		}
	}
}

func TestALowRankFactorKeepsWhiteNoise(t *testing.T) {
	d := normalRows(t, 1, 40, 2)
	f, err := gram.LowRank(t.Context(), resolved(t, "const + 0.01*white", d), d, linalg.Pivoting{Rank: 40})
	if err != nil || len(f.Pivots) != 40 {
		t.Errorf("%+v, %v", f, err)
	}
}

// BenchmarkKernels times the lower triangle in float64, and its gradient, on 2,000 rows of 8 columns or 500 texts of 60 letters.
func BenchmarkKernels(b *testing.B) {
	random, rows, cells := rand.New(rand.NewPCG(1, 2)), make([][]float64, 2000), make([]string, 500)
	for i := range rows {
		for range 8 {
			rows[i] = append(rows[i], random.Float64())
		}
	}
	for i := range 60 * len(cells) {
		cells[i/60] += string("acgt"[random.IntN(4)])
	}
	numbers, _ := data.FromRows(rows)
	texts := &data.Set{X: data.Zeros(len(cells), 0), Text: []data.TextColumn{{Name: "gene", Values: cells}}}
	for _, text := range []string{
		"rbf", "2*ard", "laplace", "matern", "matern(nu=2)", "rq", "periodic(period=1)", "sinc", "chi2", "poly", "infpoly", "box", "rbf+0.1*white",
		"2*rbf+3*rbf*periodic(period=1,on=1)+4*rq", "normalize(poly)", "fisher", "integral", "spectrum", "normalize(spectrum)", "subsequence",
	} {
		d := numbers
		if k, _ := spec.ParseKernel(text); kernel.ReadsText(k) {
			d = texts
		}
		k, w, out := resolved(b, text, d), randomWeights(d.Len()), linalg.NewSymmetric(d.Len())
		run := func(name string, task func() error) {
			b.Run(name+"/"+text, func(b *testing.B) {
				for b.Loop() {
					if err := task(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.N*d.Len()*d.Len()/2)/b.Elapsed().Seconds()/1e6, "Mentries/s")
			})
		}
		run("fill", func() error {
			basis, err := gram.NewBasis(k, d)
			if err != nil {
				return err
			}
			return basis.Fill(b.Context(), out)
		})
		if len(kernel.Parameters(k)) > 0 {
			run("gradient", func() error {
				_, err := gram.Contract(b.Context(), k, d, w)
				return err
			})
		}
	}
}
