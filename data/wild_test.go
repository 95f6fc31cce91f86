package data_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/data"
)

func drawn(n int, draw func() float64) *data.Target {
	t := &data.Target{Values: make([]float64, n)}
	for i := range t.Values {
		t.Values[i] = draw()
	}
	return t
}

func TestSlipsAndCodesAreWild(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for name, c := range map[string]struct {
		rows int
		draw func() float64
		wild []float64
	}{
		"one slip":        {200, r.NormFloat64, []float64{1e9}},
		"few rows":        {8, r.NormFloat64, []float64{-9999}},
		"two sizes":       {200, r.NormFloat64, []float64{1e9, -9999, 5000}},
		"a common code":   {200, r.NormFloat64, slices.Repeat([]float64{-999}, 50)},
		"a near code":     {500, func() float64 { return 315 + 55*r.Float64() }, []float64{-99.99, -99.99}},
		"a dropout":       {500, func() float64 { return 1013 + 5*r.NormFloat64() }, []float64{0}},
		"among grades":    {200, func() float64 { return float64(r.IntN(5)) }, []float64{9999}},
		"among incomes":   {2000, func() float64 { return 4e4 * math.Exp(r.NormFloat64()) }, []float64{999999999}},
		"among many rows": {100_000, r.NormFloat64, []float64{-9999}},
	} {
		target := drawn(c.rows, c.draw)
		copy(target.Values[3:], c.wild)
		if got := target.Wild(); !slices.Equal(got, data.Positions[int](3, 3+len(c.wild))) {
			t.Errorf("%s: the wild rows are %v", name, got)
		}
	}
}

func TestHeavyTailsAreNotWild(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	sometimes := func(share, x, otherwise float64) float64 {
		if r.Float64() < share {
			return x
		}
		return otherwise
	}
	for name, draw := range map[string]func() float64{
		"incomes":     func() float64 { return math.Exp(2 * r.NormFloat64()) },
		"wealth":      func() float64 { return math.Exp(r.ExpFloat64() / 1.16) },
		"counts":      func() float64 { return math.Floor(math.Exp(2*r.NormFloat64() - 1)) },
		"Cauchy":      func() float64 { return r.NormFloat64() / r.NormFloat64() },
		"claims":      func() float64 { return sometimes(0.05, 1e4*math.Exp(r.NormFloat64()), 0) },
		"rare events": func() float64 { return sometimes(0.02, 1e6, 0) },
		"closed days": func() float64 { return sometimes(0.3, 0, 5000+50*r.NormFloat64()) },
		"two regimes": func() float64 { return sometimes(0.3, 1000, 0) + r.NormFloat64() },
	} {
		refused := 0
		r = rand.New(rand.NewPCG(2, 0)) // a map's order must not decide the draws
		for k := range 900 {
			if drawn([]int{40, 200, 1000}[k%3], draw).Wild() != nil {
				refused++
			}
		}
		if refused > 3 {
			t.Errorf("%s: %d of 900 samples have wild values", name, refused)
		}
	}
}

func TestAWildTargetIsRefusedByItsPlace(t *testing.T) {
	d, _ := data.FromRows(make([][]float64, 6))
	d.Target = &data.Target{Values: []float64{1, 2, 3, 4, 5, 6}, More: []data.Target{{Name: "rain", Values: []float64{1, 2, -9999, 1.5, 0, 3}}}}
	err := d.CheckTame("lambda")
	if !errors.Is(err, data.ErrInvalid) || !strings.HasPrefix(err.Error(), "row 3: rain is -9999, while all the others lie from 0 to 3") {
		t.Error(err)
	}
}
