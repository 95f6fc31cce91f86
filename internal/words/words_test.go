package words

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestExactNumbersReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		x := random.NormFloat64() * math.Pow(10, float64(random.IntN(60)-30))
		if back, err := strconv.ParseFloat(Exact(x), 64); err != nil || back != x {
			t.Fatalf("%v is written as %s", x, Exact(x))
		}
	}
}

func TestTextForPeople(t *testing.T) {
	for _, c := range [][2]string{
		{Printable("a\x1b[2J\r\n\u009b\u202eé猫"), `a\x1b[2J\r\n\u009b\u202eé猫`},
		{Clip("猫猫猫", 6), "猫猫猫"},
		{Clip("猫猫猫", 5), "猫猫…"},
		{Percent(0.5), "50.0%"},
		{Percent(1), "100.0%"},
		{Percent(0.9996), "99.96%"},
		{Percent(0.00002), "0.002%"},
		{Rounded(0.012341), "0.01234"},
		{Rounded(999.99), "1,000"},
		{Count(1200, "class"), "1,200 classes"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
