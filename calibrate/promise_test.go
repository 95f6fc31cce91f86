package calibrate_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/smooth"
	"github.com/kernfit/kernfit/svm"
)

// average returns the mean of a figure over training sets, which is what the promises are about.
func average(figure func(seed uint64) float64) float64 {
	const sets = 12
	sum := 0.0
	for seed := range uint64(sets) {
		sum += figure(seed + 1)
	}
	return sum / sets
}

func TestLabelsHaveTheLeastExpectedCost(t *testing.T) {
	d := clouds(1, 200, 200, 200)
	c := calibrate.Calibrate{Base: svm.SVC{}, Cost: map[string]float64{"1": 5, "1>2": 0.5, "2.0>0": 30}}
	cost := [3][3]float64{{0, 1, 1}, {5, 0, 0.5}, {30, 1, 0}}
	p := predict(t, c, d, d)
	for i, class := range p.Class {
		var expected [3]float64
		for actual, row := range cost {
			for chosen, price := range row {
				expected[chosen] += price * p.Probabilities[3*i+actual]
			}
		}
		if expected[class] > slices.Min(expected[:])+1e-12 {
			t.Fatalf("row %d got class %d, with the expected costs %v", i, class, expected)
		}
	}
}

func TestPrecisionAndRecallHoldOnNewRows(t *testing.T) {
	for _, sizes := range [][]int{{400, 200}, {200, 200, 200}} {
		report := func(c calibrate.Calibrate, seed uint64) metrics.ClassReport {
			c.Base, c.Positive = svm.SVC{Kernel: kernel.Linear{}}, "1"
			test := clouds(100+seed, sizes...)
			return must(metrics.Evaluate(predict(t, c, clouds(seed, sizes...), test), test)).Classes[1]
		}
		recall := average(func(seed uint64) float64 { return *report(calibrate.Calibrate{Recall: 0.97}, seed).Recall })
		precision := average(func(seed uint64) float64 { return *report(calibrate.Calibrate{Precision: 0.88}, seed).Precision })
		if recall < 0.96 || recall > 0.985 || precision < 0.865 || precision > 0.92 {
			t.Errorf("%v: recall is %.3f for 0.97, and precision %.3f for 0.88", sizes, recall, precision)
		}
	}
}

// wave returns a sine with skewed noise.
func wave(seed uint64, rows int) *data.Set {
	d, random := clouds(seed, rows), rand.New(rand.NewPCG(seed, 1))
	for i := range rows {
		d.Target.Values[i] = math.Sin(2*d.X.Row(i).At(0)) + 0.3*random.ExpFloat64()
	}
	return d
}

func TestIntervalsCoverNewRows(t *testing.T) {
	test := wave(0, 3000)
	for _, c := range []struct {
		rows               int
		asked, least, most float64
	}{{300, 0, 0.94, 0.97}, {300, 0.8, 0.78, 0.84}, {12, 0.95, 0.9, 1}} {
		coverage := average(func(seed uint64) float64 {
			return must(metrics.Coverage.Score(predict(t, calibrate.Calibrate{Base: svm.SVR{C: 10}, Coverage: c.asked}, wave(seed, c.rows), test), test))
		})
		if coverage < c.least || coverage > c.most {
			t.Errorf("%+v: coverage is %.3f", c, coverage)
		}
	}
}

func TestIntervalsCoverLowAndHighPricesAlike(t *testing.T) {
	prices := func(seed uint64, rows int) *data.Set {
		d, random := clouds(seed, rows), rand.New(rand.NewPCG(seed, 1))
		for i := range rows {
			d.Target.Values[i] = math.Exp(0.8*d.X.Row(i).At(0) + 0.2*random.NormFloat64())
		}
		return d
	}
	test := prices(0, 3000)
	p := predict(t, calibrate.Calibrate{Base: svm.SVR{C: 10}, Coverage: 0.9}, prices(1, 1000), test)
	var rows, held [2]float64
	for i, y := range test.Target.Values {
		half := 0
		if p.Value[i] > 1 {
			half = 1
		}
		if rows[half]++; p.Lower[i] <= y && y <= p.Upper[i] {
			held[half]++
		}
	}
	if low, high := held[0]/rows[0], held[1]/rows[1]; math.Abs(low-0.9) > 0.05 || math.Abs(high-0.9) > 0.05 {
		t.Errorf("coverage is %.3f for low prices and %.3f for high ones", low, high)
	}
}

func TestIntervalsCoverNewGroups(t *testing.T) {
	// Rows of a group are nearly equal, so folds that divide groups would see almost no error.
	patients := func(seed uint64) *data.Set {
		var rows []int
		for i := range 400 {
			rows = append(rows, i/4)
		}
		d := wave(seed, 100).Subset(rows)
		d.X = d.X.Compact()
		_, _, x := d.X.Arrays()
		for i, group := range rows {
			x[2*i], d.Groups = x[2*i]+1e-6*float64(i), append(d.Groups, strconv.Itoa(group))
		}
		return d
	}
	c, test := calibrate.Calibrate{Base: svm.SVR{C: 10, Kernel: kernel.RBF{Gamma: 30}}, Coverage: 0.9}, wave(0, 1000)
	if coverage := average(func(seed uint64) float64 {
		return must(metrics.Coverage.Score(predict(t, c, patients(seed), test), test))
	}); coverage < 0.87 {
		t.Errorf("coverage is %.3f", coverage)
	}
}

func TestTheFalseAlarmRateHoldsOnNewRows(t *testing.T) {
	test, far := clouds(0, 10000), must(data.FromRows([][]float64{{8, 8}}))
	for _, base := range []svm.OneClass{{}, {Nu: 0.3}, {Kernel: kernel.RBF{Gamma: 0.02}}, {Kernel: kernel.RBF{Gamma: 3}}, {C: 0.1}} {
		for _, asked := range []float64{0.02, 0.1} {
			rate := average(func(seed uint64) float64 {
				m := must(calibrate.Calibrate{Base: base, FalseAlarm: asked}.Fit(t.Context(), clouds(seed, 600)))
				if !must(m.Predict(t.Context(), far)).Novel[0] {
					t.Errorf("%+v: a far row raises no alarm", base)
				}
				return must(metrics.NovelFraction.Score(must(m.Predict(t.Context(), test)), test))
			})
			if rate < 0.7*asked || rate > 1.2*asked {
				t.Errorf("%+v: the rate is %.4f for %v", base, rate, asked)
			}
		}
	}
}

func TestTheFalseAlarmRateHoldsOnReadingsThatWander(t *testing.T) {
	wandering := func(seed uint64, n int) *data.Set {
		random, rows, x := rand.New(rand.NewPCG(seed, 1)), make([][]float64, n), [4]float64{}
		for i := range rows {
			for j := range x {
				x[j] = 0.95*x[j] + 0.312*random.NormFloat64()
			}
			rows[i] = slices.Clone(x[:])
		}
		return must(data.FromRows(rows))
	}
	test := wandering(0, 5000)
	if rate := average(func(seed uint64) float64 {
		return must(metrics.NovelFraction.Score(predict(t, calibrate.Calibrate{Base: svm.OneClass{}}, wandering(seed, 1000), test), test))
	}); rate > 0.025 {
		t.Errorf("the rate is %.3f", rate)
	}
}

func TestGlitchesInTheTrainingRowsAreFlagged(t *testing.T) {
	d := clouds(1, 300)
	_, _, x := d.X.Arrays()
	for i := range 9 {
		x[2*i] = 100 * float64(i+1)
	}
	c := calibrate.Calibrate{Base: svm.OneClass{Kernel: kernel.RBF{Gamma: 0.5}}}
	if p := predict(t, c, d, must(data.FromRows([][]float64{{0, 0}, {-100, 0}}))); !slices.Equal(p.Novel, []bool{false, true}) {
		t.Errorf("the alarms are %v", p.Novel)
	}
}

func TestCommonReadingsRaiseNoAlarm(t *testing.T) {
	var rows [][]float64
	for i := range 500 {
		rows = append(rows, []float64{float64(i % 3), float64(i % 4)})
	}
	d := must(data.FromRows(rows))
	for seed := range uint64(5) {
		if p := predict(t, calibrate.Calibrate{Base: svm.OneClass{}, Seed: seed}, d, d); slices.Contains(p.Novel, true) {
			t.Errorf("seed %d: a reading that makes a twelfth of the rows is novel", seed)
		}
	}
}

func TestSensorsThatComeApartAreFlagged(t *testing.T) {
	for name, tie := range map[string]func(x []float64){
		"a pair":       func(x []float64) { x[1] = x[0] + 0.05*x[1] },
		"an exact one": func(x []float64) { x[1] = 1.8 * x[0] },
		"a balance":    func(x []float64) { x[1] = x[2] - x[5] + 0.05*x[1] },
	} {
		sensors := func(seed uint64, n int, fault float64) *data.Set {
			random, rows := rand.New(rand.NewPCG(seed, 1)), make([][]float64, n)
			for i := range rows {
				for range 6 {
					rows[i] = append(rows[i], random.NormFloat64())
				}
				tie(rows[i])
				rows[i][1] = 1000 + 50*(rows[i][1]-math.Copysign(fault, rows[i][1]))
			}
			return must(data.FromRows(rows))
		}
		d, normal, apart := sensors(1, 400, 0), sensors(2, 1000, 0), sensors(3, 100, 0.8)
		d.X.Row(7).Values[1] = -9999
		for _, base := range []model.Estimator{svm.OneClass{}, svm.SVDD{}, smooth.KDE{}} {
			m := must(calibrate.Calibrate{Base: base}.Fit(t.Context(), d))
			rate := func(d *data.Set) float64 {
				return must(metrics.NovelFraction.Score(must(m.Predict(t.Context(), d)), d))
			}
			if wrong, found := rate(normal), rate(apart); wrong > 0.03 || found < 0.95 {
				t.Errorf("%s, %T: %v of the normal rows are flagged, and %v of the faults", name, base, wrong, found)
			}
		}
	}
}
