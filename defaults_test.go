package kernfit_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

type record = map[string]any

// drawn returns n rows, whose target is y if they have one.
func drawn(n int, seed uint64, row func(random *rand.Rand, i int) record) *data.Set {
	random, rows, target := rand.New(rand.NewPCG(seed, 0)), make([]record, n), ""
	for i := range rows {
		rows[i] = row(random, i)
	}
	if rows[0]["y"] != nil {
		target = "y"
	}
	return check(data.FromMaps(rows, target))
}

func predicted(t *testing.T, spec string, train, test *data.Set) *model.Prediction {
	return check(check(kernfit.Fit(t.Context(), spec, train)).Predict(t.Context(), test))
}

func flagged(p *model.Prediction) (share float64) {
	for _, novel := range p.Novel {
		if novel {
			share += 1 / float64(p.Rows)
		}
	}
	return share
}

func day(i int) time.Time { return time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC) }

func TestACalibratedBallFlagsAFarRow(t *testing.T) {
	far := check(data.FromMaps([]record{{"a": 1e6, "b": 1e6}}, ""))
	for seed := range uint64(4) {
		train := drawn(30, seed, func(r *rand.Rand, _ int) record {
			return record{"a": math.Exp(r.NormFloat64()), "b": math.Exp(r.NormFloat64())}
		})
		if p := predicted(t, "calibrate(svdd)", train, far); !p.Novel[0] {
			t.Errorf("seed %d: its score is %v", seed, p.Score[0])
		}
	}
}

func TestMissingCellsNeitherBreakATieNorHideABrokenOne(t *testing.T) {
	sensors := func(gaps, offset float64) func(*rand.Rand, int) record {
		return func(r *rand.Rand, _ int) record {
			a := r.NormFloat64()
			row := record{"a": a, "b": 2*a + 0.05*r.NormFloat64() + offset, "c": r.NormFloat64()}
			if r.Float64() < gaps {
				row["ab"[r.IntN(2):][:1]] = nil
			}
			return row
		}
	}
	for _, spec := range []string{"calibrate(oneclass)", "calibrate(kde)", "alarm"} {
		train := drawn(1000, 1, sensors(0.1, 0))
		copy(train.X.Row(0).Values, []float64{999, 0}) // a wild cell must not move the tie
		falseAlarms, found := flagged(predicted(t, spec, train, drawn(1000, 2, sensors(1, 0)))), flagged(predicted(t, spec, train, drawn(200, 3, sensors(0, 1))))
		if falseAlarms > 0.03 || found < 0.95 {
			t.Errorf("%s flags %v of the rows with a gap, and %v of those that break the tie", spec, falseAlarms, found)
		}
	}
}

func cloud(columns int) func(*rand.Rand, int) record {
	return func(r *rand.Rand, _ int) record {
		row := record{}
		for j := range columns {
			row["v"+strconv.Itoa(j)] = r.NormFloat64()
		}
		return row
	}
}

func TestNORMAFlagsItsShareOfNewRows(t *testing.T) {
	if share := flagged(predicted(t, "norma(loss=novelty)", drawn(300, 1, cloud(20)), drawn(2000, 2, cloud(20)))); share < 0.015 || share > 0.09 {
		t.Errorf("it flags %v", share)
	}
}

func TestErrorBarsDoNotDependOnTheScaleOfTheWeights(t *testing.T) {
	d := drawn(100, 1, func(r *rand.Rand, _ int) record {
		x := r.NormFloat64()
		return record{"x": x, "y": x + 0.1*r.NormFloat64()}
	})
	d.X.Row(1).Values[0], d.Target.Values[1] = d.X.Row(0).Values[0], d.Target.Values[0]+0.1 // one repeated input
	for _, spec := range []string{"gp", "blr"} {
		for _, weight := range []float64{0.01, 1, 1000} {
			weighted := *d
			weighted.Weights = make([]float64, d.Len())
			floats.AddConst(weight, weighted.Weights)
			if sd := predicted(t, spec, &weighted, d).SD[0]; math.Abs(sd-0.1) > 0.025 {
				t.Errorf("%s with weights of %v gives an sd of %v", spec, weight, sd)
			}
		}
	}
}

func TestUndatedRowsDoNotSwellAForecastsNoise(t *testing.T) {
	d := drawn(120, 1, func(r *rand.Rand, i int) record {
		if y := float64(i) + r.NormFloat64(); i%12 != 5 {
			return record{"date": day(i), "y": y}
		}
		return record{"y": float64(i)}
	})
	m := check(kernfit.Fit(t.Context(), "gp", d))
	if p := check(m.Predict(t.Context(), d)); p.SD[0] > 1.4 || !slices.Equal(p.Value, predicted(t, kernfit.Spec(m), d, d).Value) {
		t.Errorf("the sd is %v, where the noise's is 1, or the spec gives another model", p.SD[0])
	}
}

func TestADateThatIsOftenMissingIsNoClock(t *testing.T) {
	orders := func(r *rand.Rand, _ int) record {
		if y := 0.1 * r.NormFloat64(); r.IntN(2) == 0 {
			return record{"x": r.NormFloat64(), "cancelled": day(r.IntN(500)), "y": y}
		}
		return record{"x": r.NormFloat64(), "y": 5 + 0.1*r.NormFloat64()}
	}
	test := drawn(100, 2, orders)
	if miss := floats.Distance(predicted(t, "", drawn(150, 1, orders), test).Value, test.Target.Values, 2) / 10; miss > 0.2 {
		t.Errorf("the RMSE is %v", miss)
	}
}

func TestTargetsThatACategoryAccountsForAreNotWild(t *testing.T) {
	d := drawn(120, 1, func(r *rand.Rand, i int) record {
		if i%6 == 0 {
			return record{"plan": "enterprise", "x": r.NormFloat64(), "y": 2999}
		}
		return record{"plan": "basic", "x": r.NormFloat64(), "y": 20 + r.NormFloat64()}
	})
	for _, spec := range []string{"", "ridge", "svr"} {
		if price := predicted(t, spec, d, d).Value[0]; math.Abs(price-2999) > 200 {
			t.Errorf("%q predicts %v", spec, price)
		}
	}
}

func TestALowRankNuMachineFindsAMargin(t *testing.T) {
	d := drawn(1200, 1, func(r *rand.Rand, _ int) record {
		x := r.NormFloat64()
		return record{"x": x, "y": x+r.NormFloat64() > 1}
	})
	ends := check(data.FromMaps([]record{{"x": -1}, {"x": 2}}, ""))
	if p := predicted(t, "nusvc(solver=lowrank)", d, ends); p.Label(0) != "false" || p.Label(1) != "true" {
		t.Errorf("the scores are %v", p.Score)
	}
}

func TestAForeignTextIsNovel(t *testing.T) {
	words := strings.Fields("the pump ran well today and was checked by our night shift after a short stop for oil")
	notes := drawn(200, 1, func(r *rand.Rand, _ int) record {
		r.Shuffle(len(words), func(a, b int) { words[a], words[b] = words[b], words[a] })
		return record{"note": strings.Join(words[:9], " ")}
	})
	if p := predicted(t, "", notes, check(data.FromMaps([]record{{"note": "насос остановлен из-за течи"}}, ""))); !p.Novel[0] {
		t.Errorf("its score is %v", p.Score[0])
	}
}

func TestWhiteningBeforeACalibrationKeepsItsRate(t *testing.T) {
	if share := flagged(predicted(t, "whiten | calibrate(oneclass)", drawn(120, 1, cloud(40)), drawn(500, 2, cloud(40)))); share > 0.03 {
		t.Errorf("it flags %v", share)
	}
}

func TestCopiesDoNotMakeAClassifierSurer(t *testing.T) {
	d := drawn(60, 1, func(r *rand.Rand, _ int) record {
		x := r.NormFloat64()
		return record{"x": x, "z": r.NormFloat64(), "y": x > r.NormFloat64()}
	})
	thrice := d.Subset(slices.Repeat(data.Positions[int](0, d.Len()), 3))
	if gap := floats.Distance(predicted(t, "gpc", d, d).Probabilities, predicted(t, "gpc", thrice, d).Probabilities, math.Inf(1)); gap > 0.05 {
		t.Errorf("the probabilities differ by %v", gap)
	}
}

func TestReducingKeepsARareClass(t *testing.T) {
	d := drawn(1200, 1, func(r *rand.Rand, i int) record {
		if i%150 == 0 {
			return record{"a": 6 + r.NormFloat64(), "b": r.NormFloat64(), "y": "bad"}
		}
		return record{"a": r.NormFloat64(), "b": r.NormFloat64(), "y": "ok"}
	})
	if p := predicted(t, "reduce(svc)", d, check(data.FromMaps([]record{{"a": 6, "b": 0}}, ""))); p.Label(0) != "bad" {
		t.Errorf("the score at its centre is %v", p.Score[0])
	}
}

func TestManyZerosDoNotCollapseAConditionalDensity(t *testing.T) {
	claims := func(r *rand.Rand, i int) record {
		return record{"x": r.NormFloat64(), "y": float64(i%5/4) * math.Exp(r.NormFloat64())}
	}
	if mean := floats.Sum(predicted(t, "conditional", drawn(400, 1, claims), drawn(200, 2, claims)).LogDensity) / 200; mean < -10 {
		t.Errorf("the mean log density is %v", mean)
	}
}

func TestDotProductsTakeColumnsInUnlikeUnits(t *testing.T) {
	d := drawn(200, 1, func(r *rand.Rand, _ int) record {
		small := r.NormFloat64()
		return record{"large": 1e8 + 1e6*r.NormFloat64(), "small": small / 1e4, "y": small}
	})
	for _, spec := range []string{"ridge(kernel=linear + const)", "svr(kernel=ard(poly))"} {
		if miss := floats.Distance(predicted(t, spec, d, d).Value, d.Target.Values, 2) / math.Sqrt(200); miss > 0.2 {
			t.Errorf("%s has an RMSE of %v", spec, miss)
		}
	}
}

func TestASlipIsWildThoughItsCategoryIsItsOwn(t *testing.T) {
	d := drawn(100, 1, func(r *rand.Rand, i int) record {
		if i == 50 {
			return record{"town": "Ulmm", "y": 999999}
		}
		return record{"town": []string{"Ulm", "Graz"}[i%2], "y": 50 + r.NormFloat64()}
	})
	if _, err := kernfit.Fit(t.Context(), "ridge", d); !errors.Is(err, data.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}

func TestRowsThatAgreeByChanceAreMeasurements(t *testing.T) {
	doses := drawn(400, 1, func(r *rand.Rand, i int) record {
		return record{"dose": i % 5, "y": math.Round(20*float64(i%5) + 2*r.NormFloat64())}
	})
	if sd := predicted(t, "gp", doses, doses).SD[0]; math.Abs(sd-2) > 0.3 {
		t.Errorf("the sd is %v, and the noise's is 2", sd)
	}
	cells := drawn(200, 1, func(_ *rand.Rand, i int) record { return record{"kind": "abcd"[i%4:][:1], "y": i%4 == 0} })
	if p := predicted(t, "gpc", cells, cells).Probabilities[1]; p < 0.97 {
		t.Errorf("50 rows of one class give it a chance of %v", p)
	}
}
