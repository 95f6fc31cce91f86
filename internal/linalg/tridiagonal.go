package linalg

import (
	"context"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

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
	// What is within rounding is left, and so are most rows of a matrix of low rank. Where the diagonal is uneven, small entries may still be exact.
	negligible := epsilon * epsilon * size
	if diagonal := s.Diagonal(); n > 0 && slices.Min(diagonal) > 0 {
		negligible = epsilon * size * max(epsilon, slices.Min(diagonal)/slices.Max(diagonal))
	}
	// The latest reflection is taken off each row only as the next one reads it, so that a step is one pass.
	padded := simd.RoundUp(n, word)
	none, w, image := simd.Make[float64](padded), simd.Make[float64](padded), simd.Make[float64](padded)
	v, pending := none, false
	for k := n - 1; k >= 0 && ctx.Err() == nil; k-- {
		u := rows[k]
		simd.ReflectRow(u, v, w, none, image, v[k], w[k], 0)
		if t.Diagonal[k] = u[k]; k == 0 {
			break
		}
		clear(u[k:])
		t.Below[k-1] = u[k-1]
		if rest := math.Sqrt(simd.Dot(u[:k-1], u)); rest > negligible {
			length := math.Copysign(math.Hypot(rest, u[k-1]), u[k-1])
			t.Below[k-1], t.reflections[k] = -length, u
			u[k-1] += length
			scale(u, 1/math.Sqrt(length*u[k-1]))
		} else if u = none; !pending {
			continue
		}
		reflectSides(rows[:k], v, w, u, image)
		v, w, image, pending = u, image, w, t.reflections[k] != nil
	}
	return t, ctx.Err()
}

// lowerRows returns each row up to the end of the word that holds its diagonal entry, and the norm of all those.
func (s *Symmetric) lowerRows() (rows [][]float64, size float64) {
	padded := simd.RoundUp(s.n, word)
	memory := simd.Make[float64](padded * (padded + word) / 2)
	for i := range s.n {
		length := simd.RoundUp(i+1, word)
		row := memory[:length:length]
		for j := range min(s.n, length) {
			row[j] = s.At(i, j)
		}
		size = math.Hypot(size, floats.Norm(row, 2))
		rows, memory = append(rows, row), memory[length:]
	}
	return rows, size
}

// reflectSides sets A to (I − v·vᵀ)·A·(I − v·vᵀ), which is A − v·wᵀ − w·vᵀ for w = A·v − v·(v·A·v)/2.
// It sets image to the w of the next reflection, u.
func reflectSides(rows [][]float64, v, w, u, image []float64) {
	clear(image)
	// A row's last word lies in a square on the diagonal, which holds both its halves. The rows
	// themselves give all of that square's product, and so replace what their mirror images have added.
	var products [word]float64
	for first := 0; first < len(rows); first += word {
		clear(products[:])
		for i := first; i < min(len(rows), first+word); i++ {
			products[i-first] = simd.ReflectRow(rows[i], v, w, u, image, v[i], w[i], u[i])
		}
		copy(image[first:], products[:])
	}
	simd.AddScaled(image, u, -simd.Dot(u, image)/2)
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
