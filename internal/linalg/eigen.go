package linalg

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// Eigenvalues returns those of the matrix, the largest first.
func (t *Tridiagonal) Eigenvalues() ([]float64, error) {
	values := slices.Clone(t.Diagonal)
	if !(gonum.Implementation{}).Dsterf(len(values), values, slices.Clone(t.Below)) {
		return nil, errors.New("the eigenvalues did not converge")
	}
	slices.Reverse(values)
	return values, nil
}

// Eigenvectors returns orthonormal eigenvectors of A for the first few, or all, of its [Tridiagonal.Eigenvalues].
// Each takes 2n² operations or more. They come from inverse iteration on T (Peters and Wilkinson 1971).
func (t *Tridiagonal) Eigenvectors(ctx context.Context, values []float64) ([][]float64, error) {
	// Vectors whose eigenvalues differ by more than this share of T's size come out orthogonal by themselves.
	const apart, rounds = 1e-3, 3
	size := t.size()
	vectors, random, shift := make([][]float64, len(values)), rand.New(rand.NewPCG(0, 0)), math.Inf(1)
	for k, first := 0, 0; k < len(values) && ctx.Err() == nil; k++ {
		for values[first]-values[k] > apart*size {
			first++
		}
		// Equal shifts would magnify one vector of a cluster so far above the rest that those were lost in rounding.
		shift = min(values[k], shift-4*epsilon*size)
		x, shifted := make([]float64, len(t.Diagonal)), t.eliminate(shift, size)
		for i := range x {
			x[i] = random.Float64() - 0.5
		}
		for range rounds {
			shifted.solve(x)
			orthonormalize(x, vectors[first:k])
		}
		orthonormalize(x, vectors[first:k])
		vectors[k] = x
	}
	return vectors, par.Try(len(vectors), func(k int) error {
		if ctx.Err() == nil {
			vectors[k] = t.restore(vectors[k])
		}
		return ctx.Err()
	})
}

const epsilon = 0x1p-52

// size is within a factor of 3 of the largest eigenvalue's magnitude, or 1 for a matrix of zeros.
func (t *Tridiagonal) size() (largest float64) {
	for _, x := range slices.Concat(t.Diagonal, t.Below) {
		largest = max(largest, math.Abs(x))
	}
	return cmp.Or(largest, 1)
}

func orthonormalize(x []float64, against [][]float64) {
	for _, y := range against {
		simd.AddScaled(x, y, -simd.Dot(x, y))
	}
	scale(x, 1/math.Sqrt(simd.Dot(x, x)))
}

// An eliminated is a shifted tridiagonal matrix after Gaussian elimination with row exchanges.
type eliminated []eliminatedRow

type eliminatedRow struct {
	// upper is the row of U from its diagonal on. Factor times it was taken off the next row, after any exchange with that.
	upper     [3]float64
	factor    float64
	exchanged bool
}

// eliminate works on (T − shift)/size, and raises a pivot that is below rounding to that.
func (t *Tridiagonal) eliminate(shift, size float64) eliminated {
	n := len(t.Diagonal)
	entry := func(x []float64, i int, less float64) float64 {
		if i >= len(x) {
			return 0
		}
		return (x[i] - less) / size
	}
	rows, row := make(eliminated, n), [3]float64{entry(t.Diagonal, 0, shift), entry(t.Below, 0, 0)}
	for i := range rows {
		next := [3]float64{entry(t.Below, i, 0), entry(t.Diagonal, i+1, shift), entry(t.Below, i+1, 0)}
		exchanged := math.Abs(next[0]) > max(epsilon, math.Abs(row[0]))
		if exchanged {
			row, next = next, row
		}
		row[0] = math.Copysign(max(epsilon, math.Abs(row[0])), row[0])
		factor := next[0] / row[0]
		rows[i], row = eliminatedRow{row, factor, exchanged}, [3]float64{next[1] - factor*row[1], next[2] - factor*row[2]}
	}
	return rows
}

// solve overwrites x with the solution for it.
func (e eliminated) solve(x []float64) {
	for i, row := range e[:len(e)-1] {
		if row.exchanged {
			x[i], x[i+1] = x[i+1], x[i]
		}
		x[i+1] -= row.factor * x[i]
	}
	var next, further float64
	for i, row := range slices.Backward(e) {
		x[i] = (x[i] - row.upper[1]*next - row.upper[2]*further) / row.upper[0]
		next, further = x[i], next
	}
}
