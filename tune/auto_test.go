package tune_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/svm"
	"github.com/kernfit/kernfit/tune"
)

var autoSVC = svm.SVC{C: tune.Auto, Kernel: kernel.RBF{Gamma: tune.Auto}}

func testScore(t *testing.T, e model.Estimator, train, test *data.Set) float64 {
	t.Helper()
	m, err := e.Train(t.Context(), train)
	if err != nil {
		t.Fatal(err)
	}
	return must(metrics.Default(e.Task()).Score(must(m.Predict(t.Context(), test)), test))
}

func TestAutoFindsWhatAFullGridFinds(t *testing.T) {
	var grid tune.Search
	for _, c := range []float64{1, 10, 100} {
		for _, gamma := range []float64{0.5, 2, 8, 32} {
			grid.Candidates = append(grid.Candidates, svm.SVC{C: c, Kernel: kernel.Rescale{Kernel: kernel.RBF{Gamma: gamma}}})
		}
	}
	// The finest board looks like noise to the default kernel, and to any kernel on a small subsample.
	for _, cells := range []float64{2, 10} {
		train, test := checkerboard(1, 3000, cells), checkerboard(2, 4000, cells)
		if got, want := testScore(t, among(autoSVC), train, test), testScore(t, grid, train, test); got < want-0.012 {
			t.Errorf("%v cells: accuracy is %.3f, and the grid's %.3f", cells, got, want)
		}
	}
}

func TestAutoKeepsToItsBudget(t *testing.T) {
	for _, rows := range []int{1500, 5000} {
		log := &fitLog{}
		m := must(among(meter{SVC: autoSVC, log: log}).Fit(t.Context(), checkerboard(1, rows, 4)))
		fits := 0.0
		for _, n := range log.rows {
			fits += float64(n) / float64(rows)
		}
		if fits > 30 || !slices.ContainsFunc(m.Candidates, func(c model.Candidate) bool { return c.Share < 0.2 }) {
			t.Errorf("%d rows: the fits had %.1f times as many", rows, fits)
		}
	}
}

func TestAutoFollowsTheUnitsOfColumnsAndTarget(t *testing.T) {
	wave := func(seed uint64) *data.Set {
		d := square(seed, 500, func(x, y float64, random *rand.Rand) float64 {
			return 1e6 * (math.Sin(12*x)*math.Cos(9*y) + 0.05*random.NormFloat64())
		})
		return d.WithX(d.X.Affine(nil, []float64{1e-4, 1e4}), nil)
	}
	for _, e := range []model.Estimator{
		svm.SVR{C: tune.Auto, Epsilon: new(float64(tune.Auto)), Kernel: kernel.RBF{Gamma: tune.Auto}},
		svm.NuSVR{Nu: tune.Auto, Kernel: kernel.RBF{Length: tune.Auto}},
		pipeline.Pipeline{Steps: []prep.Step{prep.Standardize{}}, Estimator: &svm.SVR{Kernel: &kernel.RBF{Gamma: tune.Auto}}},
	} {
		if rmse := testScore(t, among(e), wave(1), wave(2)); rmse > 0.085e6 {
			t.Errorf("%+v: RMSE is %.0f, where the noise is 50000", e, rmse)
		}
		if !tune.HasAuto(e) {
			t.Errorf("the search changed %+v", e)
		}
	}
}

func TestAnAutoWidthRescalesUnlessAStepIsWritten(t *testing.T) {
	for want, steps := range map[reflect.Type][]prep.Step{reflect.TypeFor[kernel.Rescale](): nil, reflect.TypeFor[kernel.RBF](): {prep.Raw{}}} {
		m := must(among(pipeline.Pipeline{Steps: steps, Estimator: autoSVC}).Fit(t.Context(), checkerboard(1, 100, 2)))
		if k := m.Estimator().(pipeline.Pipeline).Estimator.(svm.SVC).Kernel; reflect.TypeOf(k) != want {
			t.Errorf("with the steps %v, the kernel is %#v", steps, k)
		}
	}
}

func TestAutoReachesDegreesWeightsAndASmallNu(t *testing.T) {
	disc := func(seed uint64) *data.Set {
		return square(seed, 800, func(x, y float64, _ *rand.Rand) float64 { return math.Floor(min(1, math.Hypot(x-0.5, y-0.5)/0.13)) })
	}
	for _, e := range []model.Estimator{
		svm.NuSVC{Nu: tune.Auto},
		svm.SVC{C: 100, Kernel: kernel.Poly{Degree: tune.Auto, Offset: new(float64(tune.Auto))}},
		svm.SVC{C: 100, ClassWeight: multiclass.Weight{Of: map[string]float64{"0": tune.Auto}}},
	} {
		if accuracy := testScore(t, among(e), disc(1), disc(2)); accuracy < 0.98 {
			t.Errorf("%+v: accuracy is %.3f", e, accuracy)
		}
	}
}

// stripes is a kernel that is periodic in the first column.
type stripes struct{ Count int }

func (k stripes) Eval(x, y data.Row) float64 {
	return math.Cos(2 * math.Pi * float64(k.Count) * (x.At(0) - y.At(0)))
}

func (stripes) Range(string) []float64 { return []float64{1, 2, 3, 4, 5, 6, 7} }

func TestARangerGivesItsOwnRange(t *testing.T) {
	d := square(1, 100, func(x, _ float64, _ *rand.Rand) float64 { return float64(int(10*x) % 2) })
	m := must(among(svm.SVC{Kernel: stripes{tune.Auto}}).Fit(t.Context(), d))
	if k := m.Estimator().(svm.SVC).Kernel; k != (stripes{5}) {
		t.Errorf("the kernel is %v", k)
	}
}

// A Gaussian process reports its width as a length.
func TestAutoHasARangeForTheGammaOfAGaussianProcess(t *testing.T) {
	rows, y := make([][]float64, 30), make([]float64, 30)
	for i := range rows {
		rows[i], y[i] = []float64{1000 * float64(i)}, math.Sin(float64(i)/3)
	}
	d := must(data.FromRows(rows)).WithTarget(&data.Target{Values: y})
	m := must(among(gp.Regression{Kernel: kernel.RBF{Gamma: tune.Auto}, Restarts: new(0)}).Fit(t.Context(), d))
	between := must(m.Predict(t.Context(), must(data.FromRows([][]float64{{4500}}))))
	if got := between.Value[0]; math.Abs(got-math.Sin(1.5)) > 0.01 {
		t.Errorf("the prediction is %v, and the function %v", got, math.Sin(1.5))
	}
}
