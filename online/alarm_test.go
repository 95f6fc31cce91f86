package online_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/online"
)

func alarms(answers []online.Answer) (count int) {
	for _, a := range answers {
		if a.Novel {
			count++
		}
	}
	return count
}

// moving returns normal rows whose cells are then changed by f.
func moving(columns int, f func(x, t float64) float64) source {
	return func(random *rand.Rand, i int) ([]float64, float64) {
		x := normal(random, columns)
		for j := range x {
			x[j] = f(x[j], float64(i))
		}
		return x, 0
	}
}

func TestTheFalseAlarmRateHoldsWithinAQuarter(t *testing.T) {
	memory := 0.0
	for name, s := range map[string]source{
		"steady":           moving(10, func(x, _ float64) float64 { return x }),
		"a drifting mean":  moving(3, func(x, t float64) float64 { return 1e9 + x + t/1000 }),
		"a fast drift":     moving(2, func(x, t float64) float64 { return x + t/50 }),
		"a growing spread": moving(4, func(x, t float64) float64 { return x * math.Exp(t/5000) }),
		"a fading spread":  moving(4, func(x, t float64) float64 { return x * math.Exp(-t/5000) }),
		"a slow cycle":     moving(2, func(x, t float64) float64 { return x + 10*math.Sin(t/1000) }),
		"jumps":            moving(3, func(x, t float64) float64 { return x + 20*math.Floor(t/40000) }),
		"heavy tails":      moving(1, func(x, _ float64) float64 { return math.Sinh(3 * x) }),
		"whole numbers":    moving(2, func(x, _ float64) float64 { return math.Round(2 * x) }),
		"smooth noise":     moving(1, func(x, _ float64) float64 { memory = 0.95*memory + x; return memory }),
	} {
		d := s.rows(t, 50_000)
		for rate, rows := range map[float64]int{0.05: 10_000, 0.01: 50_000} {
			_, answers := run(t, online.Alarm{FalseAlarm: rate}, d.Slice(0, rows))
			got := float64(alarms(answers)) / float64(rows)
			if math.Abs(got-rate) > rate/4 {
				t.Errorf("%s: flagged %.4f of the rows, for a rate of %v", name, got, rate)
			}
		}
	}
}

func TestAnAlarmFindsFaultsAndAcceptsALastingChange(t *testing.T) {
	d := source(func(random *rand.Rand, i int) ([]float64, float64) {
		x := normal(random, 2)
		x = []float64{1500 + 250*x[0], 4.5 + 0.75*x[0] + 0.1*x[1], 24}
		switch i {
		case 30:
			x[0] = 1e9 // a glitch, which must not set the scale
		case 400, 4300:
			x[0], x[1] = 1250, 5.2 // each is usual, but not with the other
		case 2000:
			x[2] = 23.9
		}
		if i >= 4000 {
			x[1] += 5
		}
		return x, 0
	}).rows(t, 6000)
	_, answers := run(t, online.Alarm{}, d)
	for _, i := range []int{400, 2000, 4300} {
		if !answers[i].Novel {
			t.Errorf("row %d has the score %v", i, answers[i].Score)
		}
	}
	if during, after := alarms(answers[4000:4040]), alarms(answers[4100:]); during < 40 || after > 40 {
		t.Errorf("a lasting change raised %d alarms in its first 40 rows, and %d after 100", during, after)
	}
	if answers[online.AlarmWarmup-1].Ready || !answers[online.AlarmWarmup].Ready {
		t.Error("the answers do not start after the warm-up")
	}
}

func TestAnAlarmFindsATieThatBreaksAfterAnotherHasFormed(t *testing.T) {
	d := source(func(random *rand.Rand, i int) ([]float64, float64) {
		x := normal(random, 6)
		follower := 1 + 2*min(1, i/3000)
		if x[follower] = x[0] + 0.05*x[follower]; i%2000 == 500 {
			x[0], x[follower] = 0.3, -0.3
		}
		return x, 0
	}).rows(t, 7000)
	_, answers := run(t, online.Alarm{}, d)
	for _, i := range []int{500, 2500, 4500, 6500} {
		if !answers[i].Novel {
			t.Errorf("row %d has the score %v", i, answers[i].Score)
		}
	}
}

// A new kernel costs the history of scores, which a low rate needs.
func TestColumnsThatAreOnlyJustTiedKeepTheKernel(t *testing.T) {
	d := source(func(random *rand.Rand, _ int) ([]float64, float64) {
		x := normal(random, 6)
		for j := 0; j < len(x); j += 2 {
			x[j+1] = 0.9*x[j] + math.Sqrt(0.19)*x[j+1]
		}
		return x, 0
	}).rows(t, 12_000)
	l, _ := run(t, online.Alarm{FalseAlarm: 0.001}, d)
	if kept := l.Snapshot().(*online.Watch).Vigil.Threshold.Count; kept < 5000 {
		t.Errorf("the threshold rests on %d scores", kept)
	}
}

func TestAStillSensorRaisesNoAlarm(t *testing.T) {
	d := source(func(*rand.Rand, int) ([]float64, float64) { return []float64{0.1}, 0 }).rows(t, 3000)
	if _, answers := run(t, online.Alarm{}, d); alarms(answers) > 0 {
		t.Errorf("got %d alarms", alarms(answers))
	}
}

func TestTheRateHoldsOnSparseRowsThatKeepBringingNewColumns(t *testing.T) {
	const rows, width = 10_000, 20_000
	random, starts, index, values := rand.New(rand.NewPCG(1, 2)), []int{0}, []int32{}, []float64{}
	for range rows {
		for j := random.IntN(10); j < width; j += 1 + random.IntN(3*j+10) {
			index, values = append(index, int32(j)), append(values, 0.5+random.Float64())
		}
		starts = append(starts, len(values))
	}
	d := &data.Set{X: must(data.NewSparse(width, starts, index, values))(t), Numbering: data.FromOne}
	if _, answers := run(t, online.Alarm{FalseAlarm: 0.02}, d); math.Abs(float64(alarms(answers))-200) > 50 {
		t.Errorf("got %d alarms, want about 200", alarms(answers))
	}
}

func BenchmarkLearn(b *testing.B) {
	d := source(func(random *rand.Rand, _ int) ([]float64, float64) {
		return normal(random, 10), float64(random.IntN(2))
	}).rows(b, 20_000)
	for name, e := range map[string]online.Estimator{"alarm": online.Alarm{}, "hinge": online.NORMA{}, "squared": online.NORMA{Loss: online.Squared}} {
		b.Run(name, func(b *testing.B) {
			l, _ := run(b, e, d)
			for b.Loop() {
				must(l.Learn(b.Context(), d))(b)
			}
			b.ReportMetric(float64(b.N*d.Len())/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
