package gp

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// wholeLaplace writes out K and W for all classes at the mode f, with the log likelihood and its gradient.
func wholeLaplace(d *data.Set, classes int, f []float64) (k, w *mat.Dense, value float64, slope []float64) {
	n := d.Len()
	k, w, slope = mat.NewDense(len(f), len(f), nil), mat.NewDense(len(f), len(f), nil), make([]float64, len(f))
	for c := range classes {
		k.Slice(c*n, (c+1)*n, c*n, (c+1)*n).(*mat.Dense).Copy(between(smooth, d, d))
	}
	for i, class := range d.Target.Values {
		p := chancesOf(mat.Col(nil, i, mat.NewDense(classes, n, f)))
		value += d.Weight(i) * math.Log(p[int(class)])
		slope[int(class)*n+i] = d.Weight(i)
		for c := range classes {
			slope[c*n+i] -= d.Weight(i) * p[c]
			for e := range classes {
				w.Set(c*n+i, e*n+i, -d.Weight(i)*p[c]*p[e])
			}
			w.Set(c*n+i, c*n+i, d.Weight(i)*p[c]*(1-p[c]))
		}
	}
	return k, w, value, slope
}

func TestManyClassesMatchLaplacesApproximationWrittenOut(t *testing.T) {
	const n, classes, draws = 30, 3, 20000
	d := weighted(generate(1, n, 1, classOf(classes)))
	m := must(Classification{Kernel: smooth, Mean: Fixed(0)}.Fit(t.Context(), d))
	k, w, value, slope := wholeLaplace(d, classes, m.Mode)
	var mode mat.VecDense
	mode.MulVec(k, mat.NewVecDense(len(slope), slope))
	near(t, "K·∇log p at the mode", mode.RawVector().Data, m.Mode, 1e-3)

	var b, covariance mat.Dense
	b.Mul(k, w)
	for i := range slope {
		b.Set(i, i, b.At(i, i)+1)
	}
	logDet, _ := mat.LogDet(&b)
	near(t, "evidence", evidenceOf(m), []float64{value - floats.Dot(slope, m.Mode)/2 - logDet/2}, 1e-4)

	must(0, covariance.Solve(&b, k))
	p, random := must(m.Predict(t.Context(), d)), rand.New(rand.NewPCG(1, 1))
	for i := 0; i < n; i += 7 {
		among, want := mat.NewSymDense(classes, nil), make([]float64, classes)
		for at := range classes * classes {
			among.SetSym(at/classes, at%classes, covariance.At(at/classes*n+i, at%classes*n+i))
		}
		var root mat.Cholesky
		root.Factorize(among)
		for range draws {
			f := mat.NewVecDense(classes, []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()})
			f.MulVec(root.RawU().T(), f)
			f.AddVec(f, mat.NewDense(classes, n, m.Mode).ColView(i))
			floats.AddScaled(want, 1.0/draws, chancesOf(f.RawVector().Data))
		}
		near(t, "probabilities", p.Probabilities[i*classes:][:classes], want, 0.01)
	}
}

// The difference of two classes' outputs has twice the kernel of each.
func TestTwoClassesMatchTheSoftmaxOfTwo(t *testing.T) {
	d := weighted(generate(1, 60, 2, classOf(2)))
	two := categorical{classes: 2}.laplace(d)
	many := &laplace{link: newSoftmax(d, 2), rows: d, k: two.k.Clone(), at: latent{alpha: make([]float64, 120)}}
	doubled := kernel.Scaled{Kernel: smooth, Factor: 2}
	near(t, "evidence", []float64{must(two.value(t.Context(), prior{kernel: doubled}))}, []float64{must(many.value(t.Context(), prior{kernel: smooth}))}, 1e-4)
	near(t, "mode", two.at.f, floats.SubTo(make([]float64, 60), many.at.f[60:], many.at.f[:60]), 1e-3)
}

func TestLearnedProbabilitiesAreNearTheTruth(t *testing.T) {
	for _, classes := range []int{2, 3} {
		train, test := generate(1, 300, 2, classOf(classes)), generate(2, 200, 2, classOf(classes))
		for _, inducing := range []int{0, 16} {
			m := must(Classification{Kernel: kernel.ARD{}, Inducing: inducing, Restarts: new(0)}.Fit(t.Context(), train))
			var truth []float64
			for i := range test.Len() {
				scores := make([]float64, classes)
				for c := range scores {
					scores[c] = trueScore(test.X.Row(i).Values, c, classes)
				}
				truth = append(truth, chancesOf(scores)...)
			}
			within(t, "mean error", floats.Distance(must(m.Predict(t.Context(), test)).Probabilities, truth, 1)/float64(len(truth)), 0, 0.05)
			if first := m.Evidence.Relevance[0]; first.Column != "1" {
				t.Errorf("the most relevant column is %v", first)
			}
		}
	}
}

// With one row, the evidence is the mean of σ(f) under the prior, which is ½ by symmetry.
func TestTheVariationalBoundIsJustBelowTheEvidence(t *testing.T) {
	d := generate(1, 1, 1, classOf(2))
	within(t, "bound", must(categorical{classes: 2}.sparse(d, d).value(t.Context(), prior{kernel: smooth})), math.Log(0.5)-0.005, math.Log(0.5))
}

func TestClassesWithoutOverlapGiveConfidentProbabilities(t *testing.T) {
	d := generate(1, 200, 1, func(x []float64, _ *rand.Rand) float64 { return math.Round(x[0]) })
	for _, inducing := range []int{0, 16} {
		p := must(must(Classification{Inducing: inducing}.Fit(t.Context(), d)).Predict(t.Context(), must(data.FromRows([][]float64{{0.2}, {0.8}}))))
		near(t, "probabilities", p.Probabilities, []float64{1, 0, 0, 1}, 0.01)
	}
}

func TestManyClassesWithoutOverlapGiveConfidentProbabilities(t *testing.T) {
	d := generate(1, 90, 1, func(x []float64, _ *rand.Rand) float64 { return math.Floor(3 * x[0]) })
	rows := must(data.FromRows([][]float64{{0.15}, {0.5}, {0.85}}))
	m := must(Classification{}.Fit(t.Context(), d))
	learned := must(m.Predict(t.Context(), rows)).Probabilities
	near(t, "probabilities", learned, []float64{1, 0, 0, 0, 1, 0, 0, 0, 1}, 0.02)
	near(t, "those of the complete settings", must(must(m.Settings.Fit(t.Context(), d)).Predict(t.Context(), rows)).Probabilities, learned, 1e-9)
}

func TestMeasurementsAreNotTakenForClasses(t *testing.T) {
	_, err := Classification{}.Fit(t.Context(), generate(1, 30, 1, noisyWave))
	if err == nil || !strings.Contains(err.Error(), "measurements") {
		t.Errorf("the error is %v", err)
	}
}
