package cli

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

func TestExactNumbersReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		x := random.NormFloat64() * math.Pow(10, float64(random.IntN(60)-30))
		if back, err := strconv.ParseFloat(exact(x), 64); err != nil || back != x {
			t.Fatalf("%v is written as %s", x, exact(x))
		}
	}
}

func TestOnlyFormulasAreGuarded(t *testing.T) {
	for _, cell := range []string{"=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "\t=1", "-inf"} {
		if got := inert(cell); got != "'"+cell {
			t.Errorf("%q is written as %q", cell, got)
		}
	}
	for _, cell := range []string{"-1", "+1", "-1.5e-3", "-0,5", "+", "-", "", "a=b", "<=50K"} {
		if got := inert(cell); got != cell {
			t.Errorf("%q is written as %q", cell, got)
		}
	}
}

func TestTextForPeople(t *testing.T) {
	for _, c := range [][2]string{
		{printable("a\x1b[2J\r\n\u009b\u202eé猫"), `a\x1b[2J\r\n\u009b\u202eé猫`},
		{clip("猫猫猫", 6), "猫猫猫"},
		{clip("猫猫猫", 5), "猫猫…"},
		{percent(0.5), "50.0%"},
		{percent(1), "100.0%"},
		{percent(0.9996), "99.96%"},
		{percent(0.00002), "0.002%"},
		{rounded(0.012341), "0.01234"},
		{rounded(999.99), "1,000"},
		{count(1200, "class"), "1,200 classes"},
		{progressLine("reading", unmeasured, 1500*time.Millisecond), "reading  1s"},
		{progressLine("training", 0.25, time.Minute), "██████░░░░░░░░░░░░░░░░░░  25%  training  1m0s"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
