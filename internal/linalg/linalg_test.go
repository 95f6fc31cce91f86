package linalg

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/simd"
)

// sizes lie on both sides of a tile, a block and a split.
var sizes = []int{1, 5, 32, 33, 127, 257, 301}

func eachPath(t *testing.T, test func(t *testing.T, rng *rand.Rand)) {
	t.Helper()
	for _, p := range simd.Paths {
		restore := p.Use()
		t.Run(p.Name, func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
		restore()
	}
}

func randomVector(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.Float64() - 0.5
	}
	return x
}

func randomDense(rng *rand.Rand, rows, columns int) *Dense {
	m := NewDense(rows, columns)
	for i := range rows {
		m.SetRow(i, randomVector(rng, columns))
	}
	return m
}

// randomDefinite has eigenvalues from about 0.4√n to 1.6√n.
func randomDefinite(rng *rand.Rand, n int) *Symmetric {
	s := NewSymmetric(n)
	for j := range n {
		for i := j; i < n; i++ {
			s.Set(i, j, rng.Float64()-0.5)
		}
	}
	s.Shift(math.Sqrt(float64(n)))
	return s
}

func toGonum(m Operand) *mat.Dense {
	d := Clone(m)
	g := mat.NewDense(d.rows, d.columns, nil)
	for i := range d.rows {
		g.SetRow(i, d.Row(i))
	}
	return g
}

func column(x []float64) *mat.VecDense { return mat.NewVecDense(len(x), x) }

func times(a, b mat.Matrix) *mat.Dense {
	var c mat.Dense
	c.Mul(a, b)
	return &c
}

func near(t *testing.T, what string, got, want mat.Matrix) {
	t.Helper()
	if !mat.EqualApprox(got, want, 1e-11) {
		rows, columns := want.Dims()
		t.Errorf("%s, %d × %d, differs from gonum's", what, rows, columns)
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func mustFactor(tb testing.TB, s *Symmetric) *Cholesky {
	tb.Helper()
	c, err := s.Clone().Cholesky(tb.Context())
	check(tb, err)
	return c
}

func lower(c *Cholesky) *mat.Dense {
	l := mat.NewDense(c.Len(), c.Len(), nil)
	l.Apply(func(i, j int, _ float64) float64 { return c.At(i, j) }, l)
	return l
}

func TestProductsAgreeWithGonum(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for k, rows := range sizes {
			columns, depth := sizes[(k+3)%len(sizes)], sizes[(k+6)%len(sizes)]
			a, b := randomDense(rng, rows, depth), randomDense(rng, depth, columns)
			for _, f := range [][2]Operand{
				{a, b}, {a, Clone(b.T()).T()}, {Clone(a.T()).T(), b}, {randomDefinite(rng, rows), a}, {a, randomDefinite(rng, depth)},
			} {
				want := times(toGonum(f[0]), toGonum(f[1]))
				c := randomDense(rng, want.RawMatrix().Rows, want.RawMatrix().Cols)
				want.Scale(-2, want)
				want.Add(want, toGonum(c))
				check(t, c.AddProduct(t.Context(), -2, f[0], f[1]))
				near(t, "a product", toGonum(c), want)
			}
			s, g := NewSymmetric(rows), toGonum(a)
			check(t, s.AddProduct(t.Context(), 1, a, a.T()))
			near(t, "a·aᵀ", toGonum(s), times(g, g.T()))

			x, y := randomVector(rng, depth), randomVector(rng, rows)
			near(t, "a·x", column(a.MulVec(x)), times(g, column(x)))
			near(t, "yᵀ·a", column(a.VecMul(y)), times(g.T(), column(y)))
			near(t, "s·y", column(s.MulVec(y)), times(toGonum(s), column(y)))
			for _, count := range []int{2, 7} {
				many, err := MulVecs(t.Context(), a.T(), slices.Repeat(y, count))
				check(t, err)
				near(t, "several products", column(many), column(slices.Repeat(a.VecMul(y), count)))
			}
			near(t, "the rows' squares", column(a.RowDots(a)), column(s.Diagonal()))
		}
	})
}

func TestEntrywiseChanges(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	a, s, x, y := randomDense(rng, 70, 41), randomDefinite(rng, 70), randomVector(rng, 70), randomVector(rng, 41)
	wantA, wantS := toGonum(a), toGonum(s)
	a.Scale(x, y)
	wantA.Apply(func(i, j int, v float64) float64 { return x[i] * v * y[j] }, wantA)
	near(t, "a scaled matrix", toGonum(a), wantA)
	near(t, "a slice", toGonum(a.Slice(32, 70, 0, 32)), wantA.Slice(32, 70, 0, 32))

	s.Add(s.Clone(), 2)
	s.Scale(x)
	s.AddOuter(x, -1)
	wantS.Apply(func(i, j int, v float64) float64 { return x[i] * (3*v - 1) * x[j] }, wantS)
	s.AddDiagonal(x)
	wantS.Add(wantS, mat.NewDiagDense(70, x))
	near(t, "a symmetric matrix", toGonum(s), wantS)
}

func TestCholeskyAgreesWithGonum(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for k, n := range sizes {
			s := randomDefinite(rng, n)
			var want mat.Cholesky
			want.Factorize(mat.NewSymDense(n, toGonum(s).RawMatrix().Data))
			c := mustFactor(t, s)
			l := lower(c)
			near(t, "the factor", l, want.RawU().T())
			near(t, "the log-determinant", column([]float64{c.LogDet()}), column([]float64{want.LogDet()}))

			b := randomVector(rng, n)
			near(t, "L·b", column(c.MulVec(b)), times(l, column(b)))
			near(t, "L·L⁻¹·b", times(l, column(c.Forward(b))), column(b))
			near(t, "A·A⁻¹·b", column(s.MulVec(c.Solve(b))), column(b))

			many := randomDense(rng, sizes[(k+4)%len(sizes)], n)
			half, whole := Clone(many), Clone(many)
			check(t, errors.Join(c.ForwardRows(t.Context(), half), c.ForwardRows(t.Context(), whole), c.BackwardRows(t.Context(), whole)))
			near(t, "B·L⁻ᵀ·Lᵀ", times(toGonum(half), l.T()), toGonum(many))
			near(t, "B·A⁻¹·A", times(toGonum(whole), toGonum(s)), toGonum(many))

			var wantInverse mat.SymDense
			inverse, err := c.Inverse(t.Context())
			check(t, errors.Join(err, want.InverseTo(&wantInverse)))
			near(t, "the inverse", toGonum(inverse), &wantInverse)
		}
	})
}

func TestAForwardSolveGivesARowTheSameBitsInAnyBatch(t *testing.T) {
	eachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, n := range []int{5, 301, 700} {
			c, all := mustFactor(t, randomDefinite(rng, n)), randomDense(rng, 40, n)
			batches := [][]int{{39}, {3, 1, 4}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}}
			var solved []*Dense
			for _, rows := range batches {
				solved = append(solved, all.Gather(rows))
			}
			for _, m := range append(solved, all) {
				check(t, c.ForwardRows(t.Context(), m))
			}
			for k, rows := range batches {
				if !slices.Equal(solved[k].Panel(0), all.Gather(rows).Panel(0)) {
					t.Errorf("%d columns: rows %v differ", n, rows)
				}
			}
		}
	})
}

func TestAddingSquaresEqualsAProduct(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, shape := range [][2]int{{1, 1}, {1500, 14}, {600, 301}} {
		x, got := randomDense(rng, shape[0], shape[1]), NewSymmetric(shape[1])
		check(t, got.AddSquares(t.Context(), shape[0], func(k int, row []float64) { x.CopyRow(row, k) }))
		if !mat.EqualApprox(toGonum(got), times(toGonum(x.T()), toGonum(x)), 1e-11) {
			t.Errorf("the sums differ for the shape %v", shape)
		}
	}
}

func TestAppendingRowsEqualsFactoringAll(t *testing.T) {
	whole := randomDefinite(rand.New(rand.NewPCG(5, 6)), 150)
	c := mustFactor(t, NewSymmetric(0))
	for _, n := range []int{1, 20, 64, 65, 150} {
		old, before := c.Len(), c
		cross, corner := NewDense(n-old, old), NewSymmetric(n-old)
		for i := old; i < n; i++ {
			for j := range old {
				cross.Set(i-old, j, whole.At(i, j))
			}
			for j := old; j <= i; j++ {
				corner.Set(i-old, j-old, whole.At(i, j))
			}
		}
		b := slices.Repeat([]float64{1}, old)
		solution := before.Solve(b)
		var err error
		c, err = c.Append(t.Context(), cross, corner)
		check(t, err)
		if !slices.Equal(before.Solve(b), solution) {
			t.Errorf("appending changed the factor of %d rows", old)
		}
	}
	near(t, "the grown factor", lower(c), lower(mustFactor(t, whole)))
	_, err := c.Append(t.Context(), NewDense(2, 150), NewSymmetric(2))
	if pivot, ok := errors.AsType[*PivotError](err); !ok || pivot.Index != 150 {
		t.Errorf("appending rows of zeros gives %v", err)
	}
}

func TestAFailureNamesItsPivot(t *testing.T) {
	for _, bad := range []float64{-1, 0, math.NaN(), math.Inf(1)} {
		s := randomDefinite(rand.New(rand.NewPCG(7, 8)), 300)
		s.Set(270, 270, bad)
		_, err := s.Cholesky(t.Context())
		if pivot, ok := errors.AsType[*PivotError](err); !ok || pivot.Index != 270 {
			t.Errorf("%v at row 270 gives %v", bad, err)
		}
	}
}

func TestThreadsDoNotChangeBits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	rng := rand.New(rand.NewPCG(9, 10))
	s, b := randomDefinite(rng, 1100), randomVector(rng, 1100)
	run := func(threads int) []float64 {
		runtime.GOMAXPROCS(threads)
		c := mustFactor(t, s)
		x := c.Solve(b)
		inverse, err := c.Inverse(t.Context())
		check(t, err)
		near(t, "A⁻¹·b", column(inverse.MulVec(b)), column(x))
		return slices.Concat(x, inverse.MulVec(b))
	}
	if !slices.Equal(run(1), run(5)) {
		t.Error("one thread and five give different bits")
	}
}

func TestCancellation(t *testing.T) {
	s := randomDefinite(rand.New(rand.NewPCG(11, 12)), 100)
	c := mustFactor(t, s)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, errFactor := s.Cholesky(ctx)
	errSolve := c.ForwardRows(ctx, NewDense(3, 100))
	_, errInverse := c.Inverse(ctx)
	for k, err := range []error{errFactor, errSolve, errInverse, NewDense(100, 100).AddProduct(ctx, 1, s, s)} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("operation %d gives %v", k, err)
		}
	}
}

func Example() {
	a := NewSymmetric(2)
	a.Set(0, 1, 1)
	a.Shift(2)
	factor, err := a.Cholesky(context.Background())
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.3f\n", factor.Solve([]float64{4, 5}))
	// Output: [1.000 2.000]
}
