package linalg

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestTallProductsAgreeWithGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	draw := func(rows, columns int) *mat.Dense {
		m := mat.NewDense(rows, columns, nil)
		m.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, m)
		return m
	}
	for _, shape := range [][3]int{{1, 1, 1}, {32, 4, 2}, {77, 70, 35}, {9001, 7, 3}} {
		rows, columns, count := shape[0], shape[1], shape[2]
		a, x, v := draw(rows, columns), draw(count, columns), draw(count, rows)
		m := NewTall(rows, columns, func(i int) []float64 { return a.RawRowView(i) })

		var right, left mat.Dense
		right.Mul(x, a.T())
		left.Mul(v, a)
		got := mat.NewDense(count, rows, nil)
		m.MulVecs(got.RawMatrix().Data, x.RawMatrix().Data)
		sums := mat.NewDense(count, columns, m.VecMuls(v.RawMatrix().Data))
		if !mat.EqualApprox(got, &right, 1e-11) || !mat.EqualApprox(sums, &left, 1e-11) {
			t.Errorf("the products differ for %d rows, %d columns and %d vectors", rows, columns, count)
		}
	}
}
