package svm_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/svm"
)

// normal has standard normal columns, and the target of each row.
func normal(n, columns int, seed uint64, target func(x []float64, noise float64) float64) *data.Set {
	random, rows, y := rand.New(rand.NewPCG(seed, 7)), make([][]float64, n), &data.Target{}
	for i := range rows {
		for range columns {
			rows[i] = append(rows[i], random.NormFloat64())
		}
		y.Values = append(y.Values, target(rows[i], random.NormFloat64()))
	}
	d, _ := data.FromRows(rows)
	return d.WithTarget(y)
}

func TestARegressionWithAnIndefiniteKernelBeatsTheMeanOrFails(t *testing.T) {
	slope := func(x []float64, noise float64) float64 { return x[0] + math.Sin(2*x[len(x)-1])/2 + 0.3*noise }
	for _, columns := range []int{1, 3, 10} {
		d, test := normal(600, columns, 1, slope), normal(500, columns, 2, slope)
		for _, k := range []kernel.Kernel{kernel.Tanh{}, kernel.Box{}} {
			for _, e := range []model.Estimator{svm.SVR{Kernel: k}, svm.NuSVR{Kernel: k}, svm.Quantile{Kernel: k}} {
				m := train(t, e, d)
				values, errors, squares := predict(t, m, test).Value, 0.0, 0.0
				for i, y := range test.Target.Values {
					errors, squares = errors+(y-values[i])*(y-values[i]), squares+y*y
				}
				if errors > 0.8*squares {
					t.Errorf("%T with %T on %d columns has %.2g times the mean's squared error", e, k, columns, errors/squares)
				}
				near(t, "the complete settings", predict(t, train(t, m.Estimator(), d), test).Value, values, 0)
			}
		}
	}
	_, err := svm.SVR{C: 10, Kernel: kernel.Tanh{}}.Fit(t.Context(), normal(600, 3, 1, slope))
	refused(t, err, "not positive definite", "lower c")
}

func TestABareDetectorFlagsAboutNuOfNewRows(t *testing.T) {
	const draws = 10
	none := func([]float64, float64) float64 { return 0 }
	for _, e := range []model.Estimator{svm.OneClass{}, svm.SVDD{}} {
		for _, shape := range [][2]int{{40, 3}, {40, 10}, {200, 5}, {1000, 2}} {
			share, fresh := 0.0, normal(500, shape[1], draws, none)
			far := fresh.WithX(fresh.X.Affine(make([]float64, shape[1]), []float64{1e3, 1e3, 1, 1, 1, 1, 1, 1, 1, 1}[:shape[1]]), nil).Slice(0, 1)
			for seed := range uint64(draws) {
				m := train(t, e, normal(shape[0], shape[1], seed, none))
				novel := predict(t, m, fresh).Novel
				share += float64(count(len(novel), func(i int) bool { return novel[i] })) / float64(draws*len(novel))
				if !predict(t, m, far).Novel[0] {
					t.Errorf("%T on %v passes a far row", e, shape)
				}
			}
			if share < 0.015 || share > 0.09 {
				t.Errorf("%T on %v flags %.3f of new rows", e, shape, share)
			}
		}
	}
}

func TestTheDefaultNuLeavesAMargin(t *testing.T) {
	for name, class := range map[string]func(x []float64, noise float64) float64{
		"noisy": func(x []float64, noise float64) float64 { return math.Copysign(1, x[0]+1.5*noise) },
		"rare":  func(x []float64, noise float64) float64 { return math.Copysign(1, x[0]+2*noise-4.5) },
		"a rare third": func(x []float64, noise float64) float64 {
			if x[1] > 2.4 {
				return 2
			}
			return math.Copysign(1, x[0]+noise/2)
		},
	} {
		d, test := normal(2000, 2, 1, class), normal(2000, 2, 2, class)
		m := train(t, svm.NuSVC{}, d)
		if got, want := countRight(predict(t, m, test), test), countRight(predict(t, train(t, svm.SVC{}, d), test), test); got < want-20 {
			t.Errorf("%s: %d rows are right, and %d with svc", name, got, want)
		}
		near(t, name, predict(t, train(t, m.Estimator(), d), test, model.Pairwise).Pairwise, predict(t, m, test, model.Pairwise).Pairwise, 0)
	}
}

func TestEmptyColumnsCostNoMemory(t *testing.T) {
	dense := blobs(400, 2, 2)
	starts, index := []int{0}, []int32{}
	for range dense.Len() {
		index = append(index, 5e7, 2e9)
		starts = append(starts, len(index))
	}
	x, err := data.NewSparse(2e9+1, starts, index, dense.X.Flat())
	if err != nil {
		t.Fatal(err)
	}
	hollow := dense.WithX(x, nil)
	dense.Prepared = true
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, e := range []model.Estimator{svm.SVC{}, svm.SVR{Kernel: gaussian}, svm.NuSVC{Kernel: kernel.Linear{}}, svm.SVDD{}} {
		near(t, "scores", outputs(predict(t, train(t, e, hollow), hollow)), outputs(predict(t, train(t, e, dense), dense)), 0.01)
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 100<<20 {
		t.Errorf("the fits took %d MB", (after.TotalAlloc-before.TotalAlloc)>>20)
	}
}
