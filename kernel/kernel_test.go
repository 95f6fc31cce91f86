package kernel_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/kerneltest"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/modeltest"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/svm"
)

func parse(tb testing.TB, text string) kernel.Kernel {
	tb.Helper()
	k, err := spec.ParseKernel(text)
	if err != nil {
		tb.Fatal(err)
	}
	return k
}

func TestKernelsAndTheirAlgebraPassTheBattery(t *testing.T) {
	for _, text := range []string{
		"const", "white", "ard", "ard(length=[1, 2, 3, 4, inf])", "ard(laplace)", "ard(poly(degree=2))", "ard(linear, length=2)",
		"periodic", "periodic(period=1.7)", "2.5*rbf", "rbf + const + linear", "rbf + 0.1*white", "rbf*laplace + 2*rbf",
		"3*rbf(on=1) + periodic(period=2.3, on=[1, 3])*rbf(length=2)*poly", "(rbf + linear)^3", "exp(0.1*linear)",
		"normalize(poly)", "normalize(2*ard(linear) + 3*white + periodic(period=3))", "normalize(linear)", "on(ard + linear, [2, 5])",
		"matern", "matern(nu=0.5)", "matern(nu=1.5)", "matern(nu=0.8)", "matern(nu=30)", "matern(nu=inf)", "ard(matern(nu=1.5))", "ard(matern(nu=2))",
		"rq", "rq(alpha=900)", "sinc", "2*sinc(length=0.7)*rbf", "infpoly", "fisher(components=2)", "integral(points=5)",
		"integral(ard(laplace) + tanh, points=3) + rbf", "bilinear(m=[[2, 1], [1, 2]], on=[1, 2])",
	} {
		if err := kerneltest.Check(parse(t, text), kerneltest.Options{}); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func texts(random *rand.Rand, n int, letters string) []string {
	cells, alphabet := make([]string, n), []rune(letters)
	for i := range cells {
		for range random.IntN(12) {
			cells[i] += string(alphabet[random.IntN(len(alphabet))])
		}
	}
	return cells
}

func TestKernelsOnCountsAndTextsPassTheBattery(t *testing.T) {
	random, rows := rand.New(rand.NewPCG(1, 2)), make([][]float64, 70)
	for i := range rows {
		rows[i] = []float64{float64(random.IntN(3)), random.Float64(), float64(random.IntN(9) / 8)}
	}
	counts, _ := data.FromRows(rows)
	mixed := *counts
	mixed.Text = []data.TextColumn{{Name: "gene", Values: texts(random, 70, "acgt")}, {Name: "word", Values: texts(random, 70, "aé語")}}
	for text, d := range map[string]*data.Set{
		"chi2": counts, "2*chi2(gamma=3) + rbf": counts,
		"spectrum(k=2, on=word)": &mixed, "subsequence(k=3, on=word)": &mixed, "subsequence(k=1, decay=0.9, on=gene)": &mixed,
		"normalize(subsequence(k=2, on=word))*rbf + normalize(spectrum(on=gene))": &mixed,
		"integral(spectrum(k=1), points=4, on=gene)":                              &mixed,
	} {
		if err := kerneltest.Check(parse(t, text), kerneltest.Options{Data: d}); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestModelsKeepTheirContractsWithEachKernel(t *testing.T) {
	for text, dependsOn := range map[string]modeltest.Dependence{
		"ard(matern)": 0, "2*rq + rbf*periodic + const": 0, "sinc": 0, "normalize(poly)^2 + exp(rbf(on=1))": 0,
		"fisher(components=2)": 0, "integral(points=20)": modeltest.RowOrder, "rbf + 0.1*white": modeltest.RowOrder,
		"bilinear(m=[[2, 1], [1, 2]], on=[1, 2])": modeltest.Units | modeltest.Origin,
	} {
		if err := modeltest.Check(svm.SVC{Kernel: parse(t, text)}, modeltest.Options{DependsOn: dependsOn}); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestASubsequenceSumDoesNotDependOnItsBatch(t *testing.T) {
	d := &data.Set{X: data.Zeros(70, 0), Text: []data.TextColumn{{Name: "gene", Values: texts(rand.New(rand.NewPCG(3, 4)), 70, "acgt")}}}
	weights, _ := data.NewDense(1, 70, slices.Repeat([]float64{1}, 70))
	e := &model.Expansion{Kernel: kernel.Subsequence{K: 3, Decay: 0.7}, Rows: d, Coefficients: weights, Bias: []float64{0}}
	all, err := e.Evaluate(t.Context(), d)
	for _, rows := range []int{1, 3, 15} {
		if few, _ := e.Evaluate(t.Context(), d.Slice(40, 40+rows)); err != nil || !slices.Equal(few, all[40:40+rows]) {
			t.Errorf("%d rows give %v alone, and all give %v, %v", rows, few, all, err)
		}
	}
}
