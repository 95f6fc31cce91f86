package linalg

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/simd"
)

// A Tridiagonal is T = Qᵀ·A·Q, for a symmetric A and an orthogonal Q. It has A's eigenvalues, to
// within rounding of the largest, and makes a determinant or a solve with a shift of A linear in the rows.
type Tridiagonal struct {
	// Below[i] is the entry that joins rows i and i + 1.
	Diagonal, Below []float64
	// Q is the product of the reflections I − v·vᵀ, of which number k acts on the rows before k.
	reflections [][]float64
}

// word is the number of values that the vector path takes at once.
const word = 8

// Tridiagonal reduces s, which must be finite, by Householder's reflections, in 4n³/3 operations. It leaves s as it is.
func (s *Symmetric) Tridiagonal(ctx context.Context) (*Tridiagonal, error) {
	n := s.n
	t := &Tridiagonal{make([]float64, n), make([]float64, max(0, n-1)), make([][]float64, n)}
	rows, size := s.lowerRows()
	image := simd.Make[float64](simd.RoundUp(n, word))
	for k := n - 1; k >= 0 && ctx.Err() == nil; k-- {
		if t.Diagonal[k] = rows[k][k]; k == 0 {
			break
		}
		v := rows[k]
		clear(v[k:])
		t.Below[k-1] = v[k-1]
		// What is far below rounding is left, before its square underflows.
		if rest := math.Sqrt(simd.Dot(v[:k-1], v)); rest > 1e-32*size {
			length := math.Copysign(math.Hypot(rest, v[k-1]), v[k-1])
			t.Below[k-1], t.reflections[k] = -length, v
			v[k-1] += length
			scale(v, 1/math.Sqrt(length*v[k-1]))
			reflectSides(rows[:k], v, image[:len(v)])
		}
	}
	return t, ctx.Err()
}

// lowerRows returns each row up to the end of the word that holds its diagonal entry, and the largest magnitude.
func (s *Symmetric) lowerRows() (rows [][]float64, size float64) {
	padded := simd.RoundUp(s.n, word)
	memory := simd.Make[float64](padded * (padded + word) / 2)
	for i := range s.n {
		length := simd.RoundUp(i+1, word)
		row := memory[:length:length]
		for j := range min(s.n, length) {
			row[j] = s.At(i, j)
			size = max(size, math.Abs(row[j]))
		}
		rows, memory = append(rows, row), memory[length:]
	}
	return rows, size
}

// reflectSides sets A to (I − v·vᵀ)·A·(I − v·vᵀ), which is A − v·wᵀ − w·vᵀ for w = A·v − v·(v·A·v)/2.
func reflectSides(rows [][]float64, v, w []float64) {
	clear(w)
	for i, row := range rows {
		w[i] += simd.Dot(row, v)
		simd.AddScaled(w, row[:len(row)-word], v[i])
	}
	simd.AddScaled(w, v, -simd.Dot(v, w)/2)
	for i, row := range rows {
		simd.AddScaled(row, w[:len(row)], -v[i])
		simd.AddScaled(row, v[:len(row)], -w[i])
	}
}

func scale(x []float64, factor float64) {
	for i := range x {
		x[i] *= factor
	}
}

// Reduce returns Qᵀ·x.
func (t *Tridiagonal) Reduce(x []float64) []float64 {
	return t.reflect(x, slices.Backward(t.reflections))
}

// restore returns Q·x.
func (t *Tridiagonal) restore(x []float64) []float64 { return t.reflect(x, slices.All(t.reflections)) }

func (t *Tridiagonal) reflect(x []float64, order iter.Seq2[int, []float64]) []float64 {
	mustMatch(len(x), len(t.Diagonal))
	y := simd.Make[float64](simd.RoundUp(len(x), word))
	copy(y, x)
	for _, v := range order {
		simd.AddScaled(y, v, -simd.Dot(v, y))
	}
	return y[:len(x)]
}

// Shifted returns ln det(I + c·T) and x·(I + c·T)⁻¹·x, where that matrix is positive definite.
func (t *Tridiagonal) Shifted(c float64, x []float64) (logDet, form float64) {
	pivot, solved, below := 1.0, 0.0, 0.0
	for i, entry := range t.Diagonal {
		if i > 0 {
			below = c * t.Below[i-1]
		}
		pivot, solved = 1+c*entry-below*below/pivot, x[i]-below*solved/pivot
		logDet, form = logDet+math.Log(pivot), form+solved*solved/pivot
	}
	return logDet, form
}
