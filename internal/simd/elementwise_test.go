package simd

import (
	"math"
	"slices"
	"testing"
)

func TestElementwiseFunctionsAgreeWithTheStandardLibrary(t *testing.T) {
	x := []float64{0, 1e-300, -1e-9, 600, -600}
	for k := range 1500 {
		x = append(x, float64(k-750)/37)
	}
	for _, f := range []struct {
		name     string
		vector   func([]float64)
		scalar   func(float64) float64
		absolute float64
		far      []float64
	}{
		{"exp", Exp, math.Exp, 0, []float64{-1e300}},
		{"tanh", Tanh, math.Tanh, 1e-15, []float64{-1e300, 1e300}},
		{"asinh", Asinh, math.Asinh, 0, []float64{-1e300, 1e149, 1e160}},
	} {
		for _, path := range Paths {
			restore, all := path.Use(), slices.Concat(x, f.far)
			got := slices.Clone(all)
			f.vector(got)
			for k, v := range all {
				alone, want := []float64{v}, f.scalar(v)
				if f.vector(alone); alone[0] != got[k] || !(math.Abs(got[k]-want) <= f.absolute+2e-13*math.Abs(want)) {
					t.Fatalf("%s: %s(%v) is %v, or %v alone; want %v", path.Name, f.name, v, got[k], alone[0], want)
				}
			}
			restore()
		}
	}
}
