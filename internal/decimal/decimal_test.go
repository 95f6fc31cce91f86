package decimal_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/internal/decimal"
)

func ExamplePrefix() {
	fmt.Println(decimal.Prefix("-12,5e1 kg", ','))
	// Output: -125 7
}

func agreeWithStrconv(t *testing.T, s string) {
	t.Helper()
	want, err := strconv.ParseFloat(s, 64)
	valid := err == nil && strings.Trim(s, "0123456789+-.eE") == "" && !strings.ContainsAny(s, "_xX")
	got, ok := decimal.Parse(s, '.')
	if ok != valid || ok && math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%q gives %v, %v; want %v, %v", s, got, ok, want, valid)
	}
}

func TestRoundsAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		x := random.NormFloat64() * math.Pow(10, float64(random.IntN(40)-20))
		agreeWithStrconv(t, strconv.FormatFloat(x, "efg"[random.IntN(3)], random.IntN(22)-1, 64))
	}
}

func TestRoundsHalfwayCasesToEven(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 50_000 {
		// An odd number of 54 bits, over a power of two, lies halfway between two floats.
		odd, scale := 1<<53|random.Uint64N(1<<53)|1, random.IntN(4)
		digits := new(big.Int).Mul(new(big.Int).SetUint64(odd), big.NewInt(int64(math.Pow(5, float64(scale)))))
		for _, step := range []int64{-1, 0, 1} {
			agreeWithStrconv(t, fmt.Sprintf("%ve-%d", new(big.Int).Add(digits, big.NewInt(step)), scale))
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, s := range []string{
		"", ".", "-", "-0", "+.5", "5.", "1e", "1e+", "1E-3", "nan", "inf", "1e999", "1e-999", "0e-25", "0x10", "1_0",
		"9007199254740993", "18446744073709551616", "0.00000000000000000000012345678901234567", "4.9e-324", "0.1234567:",
	} {
		f.Add(s)
	}
	f.Fuzz(agreeWithStrconv)
}
