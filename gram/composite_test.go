package gram_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
)

// labelled returns rows of three positive numbers and a short text.
func labelled(seed uint64, n int) *data.Set {
	random, rows, cells := rand.New(rand.NewPCG(seed, 0)), make([][]float64, n), make([]string, n)
	for i := range rows {
		rows[i] = []float64{random.Float64(), 1.7e9 + 100*random.Float64(), random.ExpFloat64()}
		for range random.IntN(9) {
			cells[i] += string("abcdefg"[random.IntN(3+2*int(seed))])
		}
	}
	d, _ := data.FromRows(rows)
	d.Text = []data.TextColumn{{Name: "word", Values: cells}}
	return d
}

func TestSumsOfCompositeKernelsAtNewRowsKeepTheirTolerance(t *testing.T) {
	rows, others := labelled(1, 300), labelled(2, 70) // the others have letters of their own
	others.X.Row(5).Values[0] = 1e9
	c := normalRows(t, 3, 1, rows.Len()).X
	for _, text := range []string{
		"on(2*rbf + matern*rq + 0.5*white, [1, 2, 3])", "on(periodic(period=7)*ard + sinc, [2, 3])", "chi2(on=[1, 3])^2",
		"normalize(spectrum(k=2) + white)*laplace(length=3)", "normalize(subsequence(k=2)) + exp(rbf(length=20))",
	} {
		k := resolved(t, text, rows)
		want := make([]float64, others.Len())
		for i := range want {
			for j, weight := range c.Row(0).Values {
				want[i] += weight * k.Eval(others.Row(i), rows.Row(j))
			}
		}
		for _, tolerance := range []float64{0, 1e-2} {
			sums, err := gram.NewSums(k, rows, c, tolerance)
			if err == nil {
				err = sums.Each(t.Context(), others, func(b gram.Batch) {
					for r, i := range b.Rows {
						if got := b.Output(0)[r]; !(math.Abs(got-want[i]) <= tolerance+1e-9) {
							t.Errorf("%s, within %v: row %d gives %v, want %v", text, tolerance, i, got, want[i])
						}
					}
				})
			}
			if err != nil {
				t.Error(text, err)
			}
		}
	}
}
