package gram_test

import (
	"math"
	"testing"

	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/kernel"
)

func TestHalfTheMatrixGivesItsWholeProduct(t *testing.T) {
	const n = 333
	d, x := normalRows(t, 1, n, 3), normalRows(t, 2, 1, n).X.Row(0).Values
	for _, k := range []kernel.Kernel{kernel.Linear{}, kernel.RBF{Gamma: 0.3}, kernel.Func(kernel.RBF{Gamma: 1}.Eval)} {
		m, err := gram.New(t.Context(), k, d, gram.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, tolerance := range []float64{1e-11, 1e-4} {
			y, err := m.MulVec(t.Context(), x, tolerance)
			if err != nil {
				t.Fatal(err)
			}
			for i := range n {
				want := 0.0
				for j, weight := range x {
					want += weight * k.Eval(d.Row(i), d.Row(j))
				}
				if !(math.Abs(y[i]-want) <= tolerance) {
					t.Fatalf("%T: entry %d is %v, want %v within %v", k, i, y[i], want, tolerance)
				}
			}
		}
	}
}
