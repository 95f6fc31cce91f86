package gram_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/kernel"
)

func normalRows(t *testing.T, seed uint64, n, width int) *data.Set {
	t.Helper()
	rng, values := rand.New(rand.NewPCG(seed, 0)), make([]float64, n*width)
	for k := range values {
		values[k] = rng.NormFloat64()
	}
	x, err := data.NewDense(n, width, values)
	if err != nil {
		t.Fatal(err)
	}
	return &data.Set{X: x}
}

func TestABasisWritesTheKernelsValues(t *testing.T) {
	rows, others := normalRows(t, 1, 131, 3), normalRows(t, 2, 45, 3)
	others.X.Row(40).Values[0] = 1e80 // too far for the rows' encoding
	own := kernel.Func(func(x, y data.Row) float64 { return math.Exp(-x.SquaredDistance(y.Vector)) })
	for _, k := range []kernel.Kernel{nil, kernel.Linear{}, kernel.Laplace{}, own} {
		k, err := kernel.Resolve(k, rows)
		if err != nil {
			t.Fatal(err)
		}
		basis, err := gram.NewBasis(k, rows)
		if err != nil {
			t.Fatal(err)
		}
		square, cross := linalg.NewSymmetric(131), linalg.NewDense(45, 131)
		diagonal, err := gram.Diagonal(k, rows)
		if err := errors.Join(err, basis.Fill(t.Context(), square), basis.Cross(t.Context(), cross, others)); err != nil {
			t.Fatal(err)
		}
		expect := func(got float64, x, y data.Row) {
			if want := k.Eval(x, y); !(math.Abs(got-want) <= 1e-12*(1+math.Abs(want))) {
				t.Fatalf("%T: rows %d and %d give %v, want %v", k, x.ID, y.ID, got, want)
			}
		}
		for j := range rows.Len() {
			expect(diagonal[j], rows.Row(j), rows.Row(j))
			for i := range rows.Len() {
				expect(square.At(i, j), rows.Row(i), rows.Row(j))
			}
			for i := range others.Len() {
				expect(cross.At(i, j), others.Row(i), rows.Row(j))
			}
			if cross.At(45, j) != 0 {
				t.Fatal("the padding is not zero")
			}
		}
	}
}
