package data_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
)

func sparseOf(m *data.Matrix) *data.Matrix {
	starts, index, values := []int{0}, []int32{}, []float64{}
	for i := range m.Len() {
		for j, x := range m.Row(i).Values {
			if x != 0 {
				index, values = append(index, int32(j)), append(values, x)
			}
		}
		starts = append(starts, len(values))
	}
	sparse, _ := data.NewSparse(m.Width(), starts, index, values)
	return sparse
}

// Every third column is mostly 0, and every third mostly 7 but for a far first cell. The others have a large offset.
func unevenColumns(random *rand.Rand, rows, width int) *data.Matrix {
	cells := make([]float64, rows*width)
	for k := range cells {
		switch x, kind := random.NormFloat64(), k%width%3; {
		case kind == 0:
			cells[k] = 1e4 + x
		case kind == 1 && k < width:
			cells[k] = 1e6
		case random.IntN(10) < 7:
			cells[k] = float64(7 * (2 - kind))
		default:
			cells[k] = x
		}
	}
	m, _ := data.NewDense(rows, width, cells)
	return m
}

func TestAProfileIsRightInAnyFormAndUnit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, shape := range [][2]int{{20_001, 1}, {9001, 13}, {1001, 300}} {
		rows, width := shape[0], shape[1]
		plain, uneven := unevenColumns(random, rows, width), make([]float64, rows)
		for i := range uneven {
			uneven[i] = float64(random.IntN(4))
		}
		for _, unit := range []float64{1, 0x1p-700, 0x1p700} {
			m := plain.Affine(nil, slices.Repeat([]float64{unit}, width))
			for _, form := range []*data.Matrix{m, m.Subset(data.Positions[int](0, rows)), sparseOf(m)} {
				checkProfile(t, plain, form, nil, unit)
				checkProfile(t, plain, form, uneven, unit)
			}
		}
	}
}

func checkProfile(t *testing.T, plain, m *data.Matrix, weights []float64, unit float64) {
	t.Helper()
	p := m.Profile(weights)
	mean, spread := m.Spreads(weights)
	least, most := m.Extremes()
	for _, j := range []int{0, plain.Width() / 2, max(0, plain.Width()-2), plain.Width() - 1} {
		column, common := plain.Select([]int{j}).Flat(), make([]float64, plain.Len())
		for i, x := range column {
			if x*unit == p.Common[j] {
				common[i] = 1
			}
		}
		wantMean, wantSpread := stat.PopMeanStdDev(column, weights)
		got := []float64{mean[j], spread[j], p.Mean[j], p.Spread[j], least[j], most[j], p.Share[j] * unit}
		want := []float64{wantMean, wantSpread, wantMean, wantSpread, slices.Min(column), slices.Max(column), stat.Mean(common, weights)}
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a/unit-b) <= 1e-10*math.Abs(b) }) || (p.Share[j] > 0.5) != (j%3 > 0) {
			t.Fatalf("%d columns, sparse %v, weighted %v: column %d has %v, want %v times %v", m.Width(), m.IsSparse(), weights != nil, j, got, want, unit)
		}
	}
}

func BenchmarkProfile(b *testing.B) {
	m := unevenColumns(rand.New(rand.NewPCG(1, 2)), 100_000, 13)
	for b.Loop() {
		m.Profile(nil)
	}
}
