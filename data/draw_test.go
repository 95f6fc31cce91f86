package data_test

import (
	"math"
	"slices"
	"testing"

	"github.com/kernfit/kernfit/data"
)

func TestALongerDrawStartsWithAShorterOne(t *testing.T) {
	all := data.Draw(100, 100, 7)
	if !slices.Equal(slices.Sorted(slices.Values(all)), data.Positions[int](0, 100)) {
		t.Fatalf("%v is no permutation", all)
	}
	for count := range 100 {
		if drawn := data.Draw(100, count, 7); !slices.Equal(drawn, all[:count]) {
			t.Fatalf("%v does not start %v", drawn, all)
		}
	}
}

func TestDrawsAreEven(t *testing.T) {
	const draws, n, count = 20_000, 10, 3
	var times [n]float64
	for seed := range uint64(draws) {
		for _, i := range data.Draw(n, count, seed) {
			times[i]++
		}
	}
	for i, got := range times {
		if want := float64(draws * count / n); math.Abs(got-want) > 4*math.Sqrt(want) {
			t.Errorf("%d came %v times, want about %v", i, got, want)
		}
	}
}
