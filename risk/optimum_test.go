package risk_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/modeltest"
	"github.com/kernfit/kernfit/risk"
)

// poisson is the loss of a count whose rate is exp(score).
type poisson struct{}

func (poisson) At(y, score float64) (value, slope, curvature float64) {
	rate := math.Exp(score)
	return rate - y*score, rate - y, rate
}

func init() { model.Register("poisson", poisson{}) }

// checkStationary checks that the risk's slope is 0 along the bias and along k(·, z) for the first
// support rows z, where it is Σ wᵢ·slopeᵢ·k(xᵢ, z) + λ·(f(z) − b). Slopes has each row's outputs.
func checkStationary(t *testing.T, m model.Model, d *data.Set, lambda float64, slopes []float64) {
	t.Helper()
	e := m.(interface{ Support() *model.Expansion }).Support()
	along := e.Rows
	if e.Kernel == (kernel.Linear{}) {
		along = d
	}
	along = along.Slice(0, min(12, along.Len()))
	f, outputs := must(e.Evaluate(t.Context(), along)), e.Outputs()
	for k := range outputs {
		gradient := make([]float64, along.Len()+1)
		for i := range d.Len() {
			pull := d.Weight(i) * slopes[i*outputs+k]
			for z := range along.Len() {
				gradient[z] += pull * e.Kernel.Eval(d.Row(i), along.Row(z))
			}
			gradient[along.Len()] += pull
		}
		for z := range along.Len() {
			gradient[z] += lambda * (f[z*outputs+k] - e.Bias[k])
		}
		near(t, "the gradient", gradient, make([]float64, len(gradient)), 3e-6*float64(d.Len()))
	}
}

func TestEveryLossReachesItsOptimumOnEveryPath(t *testing.T) {
	const lambda, delta = 0.05, 0.1
	rbf := kernel.RBF{Gamma: 0.3}
	for name, c := range map[string]struct {
		d         *data.Set
		kernel    kernel.Kernel
		rank      int
		megabytes float64
	}{
		"factored dual":         {d: waves(1, 150, 3), kernel: rbf},
		"iterative dual":        {d: waves(2, 700, 4), kernel: rbf, megabytes: 1.5},
		"low rank found":        {d: waves(3, 2600, 2), kernel: kernel.Poly{Degree: 3, Gamma: 0.3, Offset: new(1.0)}},
		"landmarks held":        {d: waves(4, 1100, 3), kernel: rbf, rank: 45},
		"landmarks streamed":    {d: waves(5, 1100, 3), kernel: rbf, rank: 45, megabytes: 0.6},
		"many landmarks":        {d: waves(6, 600, 4), kernel: rbf, rank: 500},
		"dense columns":         {d: waves(7, 1100, 6), kernel: kernel.Linear{}},
		"many dense columns":    {d: waves(11, 700, 200), kernel: kernel.Linear{}},
		"more columns than row": {d: waves(8, 40, 90), kernel: kernel.Linear{}},
		"sparse features":       {d: words(10, 2600, 500), kernel: kernel.Rescale{Kernel: kernel.Linear{}}},
		"sparse columns":        {d: words(9, 3000, 5000), kernel: kernel.Linear{}},
	} {
		d, ctx := weighted(c.d), within(t, c.megabytes)
		regress := func(e model.Estimator, d *data.Set, slope func(y, f float64) float64) {
			t.Run(fmt.Sprintf("%s/%T", name, e), func(t *testing.T) {
				m := must(e.Train(ctx, d))
				slopes := predict(m, d).Value
				for i, f := range slopes {
					slopes[i] = slope(d.Target.Values[i], f)
				}
				checkStationary(t, m, d, lambda, slopes)
			})
		}
		regress(risk.Ridge{Lambda: new(lambda), Kernel: c.kernel, Rank: c.rank}, d, func(y, f float64) float64 { return f - y })
		regress(risk.Huber{Lambda: new(lambda), Delta: delta, Kernel: c.kernel, Rank: c.rank}, d,
			func(y, f float64) float64 { return min(max(f-y, -delta), delta) })
		regress(risk.Smooth{Loss: poisson{}, Lambda: new(lambda), Kernel: c.kernel, Rank: c.rank}, graded(d, 6),
			func(y, f float64) float64 { return math.Exp(f) - y })
		for _, classes := range []int{2, 4} {
			t.Run(fmt.Sprintf("%s/%d classes", name, classes), func(t *testing.T) {
				d := graded(d, classes)
				m := must(risk.Logistic{Lambda: new(lambda), Kernel: c.kernel, Rank: c.rank}.Fit(ctx, d))
				var slopes []float64
				for at, p := range predict(m, d).Probabilities {
					if at%classes == int(d.Target.Values[at/classes]) {
						p--
					}
					if classes > 2 || at%2 == 1 {
						slopes = append(slopes, p)
					}
				}
				checkStationary(t, m, d, lambda, slopes)
			})
		}
	}
}

func TestEstimatorsKeepTheContracts(t *testing.T) {
	for _, c := range []struct {
		estimator model.Estimator
		dependsOn modeltest.Dependence
	}{
		{risk.Ridge{}, 0},
		{risk.Ridge{Lambda: new(0.0), Kernel: kernel.Linear{}}, 0},
		{risk.Ridge{Lambda: new(0.1), Rank: 20}, modeltest.Chance},
		{risk.Huber{}, 0},
		{risk.Logistic{}, 0},
		{risk.Logistic{Kernel: kernel.Linear{}}, modeltest.Units},
		{risk.Centroid{}, 0},
		{risk.Centroid{Kernel: kernel.Linear{}}, modeltest.Units | modeltest.Origin},
	} {
		if err := modeltest.Check(c.estimator, modeltest.Options{DependsOn: c.dependsOn}); err != nil {
			t.Errorf("%T%+[1]v: %v", c.estimator, err)
		}
	}
	options := modeltest.Options{Data: graded(waves(1, 90, 3), 6), DependsOn: modeltest.Units}
	if err := modeltest.Check(risk.Smooth{Loss: poisson{}}, options); err != nil {
		t.Error(err)
	}
}

func TestHuberIgnoresWildTargets(t *testing.T) {
	clean, test := waves(1, 400, 2), waves(2, 300, 2)
	best := rmse(predict(must(risk.Ridge{}.Fit(t.Context(), clean)), test).Value, test.Target.Values)
	for _, size := range []float64{10, 1e12} {
		wild := withTargets(clean, func(i int, y float64) float64 { return y + size*float64(max(0, i%10-8)) })
		if got := rmse(predict(must(risk.Huber{}.Fit(t.Context(), wild)), test).Value, test.Target.Values); got > 2*best {
			t.Errorf("with a tenth of the targets off by %v the error is %v, against %v without", size, got, best)
		}
	}
}

func TestCentroidComparesDistancesToTheMeans(t *testing.T) {
	k := kernel.RBF{Gamma: 0.5}
	d, test := weighted(graded(waves(1, 60, 2), 3)), waves(2, 10, 2)
	meanOf := func(class int, f func(x data.Row) float64) float64 {
		sum, total := 0.0, 0.0
		for i, y := range d.Target.Values {
			if int(y) == class {
				sum, total = sum+d.Weight(i)*f(d.Row(i)), total+d.Weight(i)
			}
		}
		return sum / total
	}
	var want []float64
	for i := range test.Len() {
		for class := range 3 {
			toMean := func(x data.Row) float64 { return meanOf(class, func(y data.Row) float64 { return k.Eval(x, y) }) }
			want = append(want, toMean(test.Row(i))-meanOf(class, toMean)/2)
		}
	}
	near(t, "the scores", predict(must(risk.Centroid{Kernel: k}.Fit(t.Context(), d)), test).ClassScores, want, 1e-12)
}

func TestSeparableClassesHaveNoUnpenalisedOptimum(t *testing.T) {
	d := waves(1, 50, 2)
	d = withTargets(d, func(i int, _ float64) float64 { return math.Copysign(1, d.X.Row(i).At(0)) })
	_, err := risk.Logistic{Lambda: new(0.0), Kernel: kernel.Linear{}}.Fit(t.Context(), d)
	if stalled, ok := errors.AsType[*model.ConvergenceError](err); !ok || stalled.Summary.Optimum.Converged {
		t.Errorf("the error is %v", err)
	}
}

func TestALargeFitSaysWhichRankItTook(t *testing.T) {
	own := kernel.Func(func(x, y data.Row) float64 { return math.Exp(-x.SquaredDistance(y.Vector) / 2) })
	d, notice := waves(1, 9000, 2), ""
	ctx := job.WithNotices(within(t, 3), func(message string) { notice = message })
	m := must(risk.Ridge{Lambda: new(0.1), Kernel: own}.Fit(ctx, d))
	if rank := m.Settings.(risk.Ridge).Rank; rank == 0 || !strings.Contains(notice, fmt.Sprint(rank)) {
		t.Errorf("the rank is %d, and the notice %q", rank, notice)
	}
	if miss := rmse(predict(m, d).Value, d.Target.Values); miss > 0.11 {
		t.Errorf("the error is %v, and the noise 0.1", miss)
	}
}

func TestATinyLambdaTurnsToLandmarks(t *testing.T) {
	d := waves(1, 4100, 3)
	d = withTargets(d, func(i int, _ float64) float64 { return math.Sin(d.X.Row(i).At(0)) })
	for _, lambda := range []float64{0, 1e-6} {
		m := must(risk.Ridge{Lambda: &lambda}.Fit(within(t, 4), d))
		if rank, miss := m.Settings.(risk.Ridge).Rank, rmse(predict(m, d).Value, d.Target.Values); rank == 0 || miss > 0.01 {
			t.Errorf("λ = %v: the rank is %d and the error %v", lambda, rank, miss)
		}
	}
}

func TestRefusals(t *testing.T) {
	d := waves(1, 300, 3)
	two := d.WithTarget(&data.Target{Values: d.Target.Values, More: []data.Target{*d.Target}})
	huge := d.WithX(d.X.Affine(nil, []float64{1e200, 1, 1}), nil)
	bump := kernel.Func(func(x, y data.Row) float64 { return max(0, 1-x.SquaredDistance(y.Vector)) })
	broken := risk.LossFunc(func(_, score float64) (float64, float64, float64) { return math.Log(score), 1 / score, 0 })
	for _, c := range []struct {
		estimator model.Estimator
		d         *data.Set
		megabytes float64
		want      string
	}{
		{risk.Ridge{Lambda: new(-1.0)}, d, 0, "lambda is -1"},
		{risk.Ridge{Rank: -1}, d, 0, "rank is -1"},
		{risk.Logistic{Tol: 2}, graded(d, 2), 0, "tol is 2"},
		{risk.Huber{Delta: math.NaN()}, d, 0, "delta is NaN"},
		{risk.Huber{}, two, 0, "there are 2 targets"},
		{risk.Smooth{}, d, 0, "loss is missing"},
		{risk.Smooth{Loss: broken}, d, 0, "not finite"},
		{risk.Ridge{Kernel: bump}, d, 0, "not positive semidefinite"},
		{risk.Ridge{Lambda: new(1.0), Kernel: kernel.Linear{}}, huge, 0, "too large"},
		{risk.Ridge{Lambda: new(0.0)}, d, 0.5, "MB of memory"},
		{risk.Ridge{Lambda: new(1.0), Rank: 250}, d, 0.5, "MB of memory"},
	} {
		if _, err := c.estimator.Train(within(t, c.megabytes), c.d); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("the error is %v; want %q", err, c.want)
		}
	}
}

func TestTheObjectiveIsInTheTargetsUnits(t *testing.T) {
	d := waves(1, 80, 3)
	large := withTargets(d, func(_ int, y float64) float64 { return 50 * y * y })
	d.Target.More = []data.Target{*large.Target}
	m := must(risk.Ridge{Lambda: new(2.0), Kernel: kernel.Linear{}}.Fit(t.Context(), d))
	_, _, weights := weightsOf(m.Expansion).Arrays()
	want := floats.Dot(weights, weights)
	for at, f := range predict(m, d).Value {
		want += math.Pow(f-d.Target.All()[at%2].Values[at/2], 2) / 2
	}
	near(t, "the objective", []float64{m.Optimum.Objective}, []float64{want}, 1e-9*want)
}
