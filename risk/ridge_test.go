package risk_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/risk"
	"github.com/kernfit/kernfit/spec"
	"github.com/kernfit/kernfit/table"
)

func TestRidgeSolvesItsEquations(t *testing.T) {
	d, k := waves(1, 333, 3), kernel.RBF{Gamma: 0.4}
	system := mat.NewDense(333, 333, nil)
	system.Apply(func(i, j int, _ float64) float64 { return k.Eval(d.Row(i), d.Row(j)) }, system)
	system.Add(system, mat.NewDiagDense(333, slices.Repeat([]float64{0.01}, 333)))
	var want mat.VecDense
	must(0, want.SolveVec(system, mat.NewVecDense(333, d.Target.Values)))
	for megabytes, tolerance := range map[float64]float64{0: 1e-9, 0.4: 1e-3} {
		m := must(risk.Ridge{Lambda: new(0.01), Intercept: new(false), Kernel: k}.Fit(within(t, megabytes), d))
		near(t, "α", m.Expansion.Coefficients.Row(0).Values, want.RawVector().Data, tolerance)
	}
}

func TestLeastSquaresGivesTheShortestSolution(t *testing.T) {
	narrow := waves(1, 200, 3)
	var rows [][]float64
	for i := range narrow.Len() {
		x := narrow.X.Row(i).Values
		rows = append(rows, []float64{x[0], 0, x[1], 3 * x[0], x[2], x[1] - x[2]})
	}
	for rank, d := range map[int]*data.Set{3: narrow.WithX(must(data.FromRows(rows)).X, nil), 30: waves(2, 30, 70), 5: waves(3, 100, 5)} {
		var svd mat.SVD
		var want mat.VecDense
		svd.Factorize(matrixOf(d), mat.SVDThin)
		svd.SolveVecTo(&want, mat.NewVecDense(d.Len(), d.Target.Values), rank)
		m := must(risk.Ridge{Lambda: new(0.0), Intercept: new(false), Kernel: kernel.Linear{}}.Fit(t.Context(), d))
		near(t, fmt.Sprint("the weights at rank ", rank), weightsOf(m.Expansion).Row(0).Values, want.RawVector().Data, 1e-9)
	}
}

func TestLeastSquaresKeepsItsDigitsOnNearlyDependentColumns(t *testing.T) {
	var (
		rows [][]float64
		y    []float64
	)
	for x := range 21 {
		x := float64(x)
		rows, y = append(rows, []float64{x, x * x, x * x * x, x * x * x * x, x * x * x * x * x}), append(y, 1+x*(1+x*(1+x*(1+x*(1+x)))))
	}
	m := must(risk.Ridge{Lambda: new(0.0), Kernel: kernel.Linear{}}.Fit(t.Context(), must(data.FromRows(rows)).WithTarget(&data.Target{Values: y})))
	got := slices.Concat(weightsOf(m.Expansion).Row(0).Values, m.Expansion.Bias)
	near(t, "the polynomial's coefficients", got, slices.Repeat([]float64{1}, 6), 1e-8)
}

func TestWithoutAPenaltyRepeatedRowsGetTheirMean(t *testing.T) {
	d := waves(1, 40, 3)
	twice := withTargets(d.Subset(append(indices(40), indices(40)...)), func(i int, y float64) float64 { return y + float64(2*(i/40)-1) })
	near(t, "the fit", predict(must(risk.Ridge{Lambda: new(0.0)}.Fit(t.Context(), twice)), d).Value, d.Target.Values, 1e-7)
}

func indices(n int) (all []int) {
	for i := range n {
		all = append(all, i)
	}
	return all
}

func TestTheSquaredProductEqualsItsExplicitMap(t *testing.T) {
	explicit := func(d *data.Set) *data.Set {
		var rows [][]float64
		for i := range d.Len() {
			x := d.X.Row(i).Values
			rows = append(rows, []float64{x[0] * x[0], math.Sqrt2 * x[0] * x[1], x[1] * x[1]})
		}
		return d.WithX(must(data.FromRows(rows)).X, nil)
	}
	d, test := waves(1, 100, 2), waves(2, 20, 2)
	for _, lambda := range []float64{0, 0.5} {
		dual := must(risk.Ridge{Lambda: &lambda, Kernel: kernel.Poly{Degree: 2, Gamma: 1, Offset: new(0.0)}}.Fit(t.Context(), d))
		primal := must(risk.Ridge{Lambda: &lambda, Kernel: kernel.Linear{}}.Fit(t.Context(), explicit(d)))
		near(t, "the predictions", predict(dual, test).Value, predict(primal, explicit(test)).Value, 1e-9)
	}
}

func TestSeveralTargetsEqualOneFitEach(t *testing.T) {
	d := weighted(waves(1, 500, 3))
	for k := range 4 {
		d.Target.More = append(d.Target.More, *withTargets(d, func(_ int, y float64) float64 { return math.Pow(1000*y, float64(k-2)) }).Target)
	}
	for _, r := range []risk.Ridge{{}, {Kernel: kernel.Linear{}}, {Rank: 50}} {
		for _, megabytes := range []float64{0, 0.8} {
			r.Lambda = new(0.1)
			all := predict(must(r.Fit(within(t, megabytes), d)), d)
			for k, target := range d.Target.All() {
				var got []float64
				for row := range slices.Chunk(all.Value, len(all.Targets)) {
					got = append(got, row[k])
				}
				want := predict(must(r.Fit(within(t, megabytes), d.WithTarget(&target))), d).Value
				near(t, "target "+all.Targets[k], got, want, 1e-5*slices.Max(want))
			}
		}
	}
}

func TestWhiteNoiseActsAsLambda(t *testing.T) {
	d, test, rbf := waves(1, 300, 3), waves(2, 20, 3), kernel.RBF{Gamma: 0.3}
	d.Target.More = []data.Target{*graded(d, 4).Target}
	want := predict(must(risk.Ridge{Lambda: new(1.5), Kernel: rbf}.Fit(t.Context(), d)), test).Value
	noisy := must(spec.Parse("ridge(lambda=0.5, kernel=rbf(gamma=0.3) + 1*white)"))
	for _, megabytes := range []float64{0, 0.4} {
		near(t, "the predictions", predict(must(noisy.Train(within(t, megabytes), d)), test).Value, want, 1e-5)
	}
}

func TestLeaveOneOutEqualsRefitting(t *testing.T) {
	d := weighted(waves(1, 35, 4))
	d.Target.More = []data.Target{*withTargets(d, func(_ int, y float64) float64 { return y * y }).Target}
	for _, r := range []risk.Ridge{
		{Lambda: new(0.1), Kernel: kernel.RBF{Gamma: 0.2}},
		{Lambda: new(0.1), Kernel: kernel.RBF{Gamma: 0.2}, Intercept: new(false)},
		{Lambda: new(2.0), Kernel: kernel.Linear{}},
		{Lambda: new(0.0), Kernel: kernel.Linear{}},
	} {
		var want []float64
		for i := range d.Len() {
			m := must(r.Fit(t.Context(), d.Subset(slices.Delete(indices(d.Len()), i, i+1))))
			want = append(want, predict(m, d.Slice(i, i+1)).Value...)
		}
		near(t, "the held-out predictions", must(r.LeaveOneOut(t.Context(), d)).Value, want, 1e-9)
	}
}

func TestALeftOutLambdaIsNearlyTheBest(t *testing.T) {
	d, test := waves(1, 150, 3), waves(2, 500, 3)
	d = withTargets(d, func(i int, y float64) float64 { return y + math.Sin(float64(i*i))/2 })
	miss := func(r risk.Ridge, d *data.Set) float64 {
		return rmse(predict(must(r.Fit(t.Context(), d)), test).Value, test.Target.Values)
	}
	best := math.Inf(1)
	for lambda := 1e-6; lambda < 100; lambda *= 3 {
		best = min(best, miss(risk.Ridge{Lambda: &lambda}, d))
	}
	copies := d.Subset(slices.Repeat(indices(150), 3))
	grouped := *copies.WithX(copies.X.Affine(nil, []float64{1, 1, 1}), nil)
	for i := range grouped.Len() {
		grouped.X.Row(i).Values[0] += float64(i) * 1e-9
		grouped.Groups = append(grouped.Groups, fmt.Sprint(i%150))
	}
	for name, d := range map[string]*data.Set{"plain rows": d, "copies": copies, "groups of near copies": &grouped} {
		if got := miss(risk.Ridge{}, d); got > 1.1*best {
			t.Errorf("%s: the error is %v, and the best λ's %v", name, got, best)
		}
	}
}

func TestEpochTimestamps(t *testing.T) {
	read := func(name string, options table.Options) *data.Set {
		return must(table.Read(t.Context(), "../testdata/cases/epoch-timestamps/"+name, options)).Set
	}
	r := risk.Ridge{Lambda: new(0.01), Intercept: new(false), Kernel: kernel.RBF{Gamma: 0.005}}
	m, test := must(r.Fit(t.Context(), read("train.csv", table.Options{}))), read("test.csv", table.Options{NoTarget: true})
	got := predict(m, test).Value
	near(t, "the predictions", got, read("expected.csv", table.Options{Target: "ridge"}).Target.Values, 1e-6)
	var file bytes.Buffer
	must(0, model.Save(&file, m))
	near(t, "the loaded model's", predict(must(model.Load(&file)), test).Value, got, 0)
}

func weightsOf(e *model.Expansion) *data.Matrix {
	w, _, err := e.LinearWeights()
	return must(w, err)
}
