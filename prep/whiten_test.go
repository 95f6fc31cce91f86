package prep_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/prep"
)

func expectWhite(t *testing.T, d *data.Set, width int) {
	t.Helper()
	if d.X.Width() != width {
		t.Fatalf("there are %d components, want %d", d.X.Width(), width)
	}
	n := float64(d.Len())
	for a := range width {
		got, want := make([]float64, width), make([]float64, width)
		for b := range width {
			got[b] = stat.Covariance(column(d, a), column(d, b), nil) * (n - 1) / n
		}
		want[a] = 1
		expect(t, "the covariance", got, want...)
		expect(t, "the mean", []float64{stat.Mean(column(d, a), nil)}, 0)
	}
}

func TestWhiteningKeepsAsManyComponentsAsTheRank(t *testing.T) {
	base := skewed(600)
	redundant := table(600, "", func(i int) []float64 {
		x := row(base, i)
		return []float64{x[0], x[1], 5, x[2], x[0], x[0] - 2*x[1]}
	})
	for _, step := range []prep.Step{prep.Whiten{}, prep.ICA{}} {
		expectWhite(t, prepared(t, step, redundant), 3)
		expectWhite(t, prepared(t, step, redundant.Subset([]int{0, 1})), 1)
	}
	expectWhite(t, prepared(t, prep.Whiten{Components: 2}, redundant), 2)
}

func TestFewWideRowsGiveTheComponentsOfTheirRepeats(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	noise := func(width int) *data.Set {
		return table(12, "", func(int) (row []float64) {
			for range width {
				row = append(row, random.NormFloat64())
			}
			return row
		})
	}
	expectWhite(t, prepared(t, prep.Whiten{}, noise(3000)), 11)
	few := noise(30)
	few.Weights = slices.Repeat([]float64{1, 3}, 6)
	got, _ := prepare(t, prep.Whiten{Components: 4}, few, few)
	want, _ := prepare(t, prep.Whiten{Components: 4}, few.Subset(slices.Repeat(data.Positions[int](0, 12), 3)), few)
	expect(t, "the first row", row(got, 0), row(want, 0)...)
}

func TestICAUnmixesSources(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	sources := table(3000, "", func(int) []float64 {
		return []float64{float64(random.IntN(2)), random.ExpFloat64(), random.Float64()}
	})
	mixed := table(3000, "", func(i int) []float64 {
		s := row(sources, i)
		return []float64{s[0] + s[1] + s[2], 100 * (s[0] - s[1] + 3*s[2]), 2*s[0] + 0.3*s[1] - s[2]}
	})
	for seed := range uint64(3) {
		got := prepared(t, prep.ICA{Seed: seed}, mixed)
		for j := range 3 {
			if r := stat.Correlation(column(got, j), column(sources, j), nil); math.Abs(r) < 0.99 {
				t.Errorf("seed %d: component %d has correlation %v with its source", seed, j, r)
			}
		}
	}
}

func TestICASaysWhenItDoesNotSettle(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	d := table(100, "", func(int) (row []float64) {
		for range 12 {
			row = append(row, random.NormFloat64())
		}
		return row
	})
	got, notices := prepare(t, prep.ICA{}, d, d)
	if expectWhite(t, got, 12); !strings.Contains(notices, "did not settle") {
		t.Errorf("the notices are %q", notices)
	}
}
