package risk

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/simd"
)

// A curvature is the second derivative H = S·Sᵀ of the risk in the scores. It
// has a block for each row: S = diag(root)·(I − q·qᵀ), where q has the roots of
// the row's class probabilities if its outputs are coupled, and else is 0.
//
// Vectors hold one output after another, each with a value per row. They may
// hold several problems of the same curvature, again one after another.
type curvature struct {
	rows    int
	root, q []float64
}

// outputs returns the number of scores of a row that act together.
func (h *curvature) outputs() int { return len(h.root) / h.rows }

// spread returns S·u.
func (h *curvature) spread(u []float64) []float64 { return h.scale(h.project(slices.Clone(u))) }

// gather returns Sᵀ·v.
func (h *curvature) gather(v []float64) []float64 { return h.project(h.scale(slices.Clone(v))) }

// apply returns H·v.
func (h *curvature) apply(v []float64) []float64 { return h.scale(h.gather(v)) }

// divide returns the shortest u with S·u = g.
func (h *curvature) divide(g []float64) []float64 {
	u := slices.Clone(g)
	for part := range slices.Chunk(u, len(h.root)) {
		for i, root := range h.root {
			part[i] /= root
		}
	}
	return h.project(u)
}

func (h *curvature) scale(v []float64) []float64 {
	for part := range slices.Chunk(v, len(h.root)) {
		for i, root := range h.root {
			part[i] *= root
		}
	}
	return v
}

func (h *curvature) project(v []float64) []float64 {
	if h.q == nil {
		return v
	}
	along := make([]float64, h.rows)
	for first := 0; first < len(v); first += h.rows {
		for i := range along {
			along[i] += h.q[first+i] * v[first+i]
		}
	}
	for first := 0; first < len(v); first += h.rows {
		for i, length := range along {
			v[first+i] -= length * h.q[first+i]
		}
	}
	return v
}

// diagonal returns that of H.
func (h *curvature) diagonal() []float64 {
	diagonal := h.scale(slices.Clone(h.root))
	for i, q := range h.q {
		diagonal[i] *= max(leastCurvature, 1-q*q)
	}
	return diagonal
}

// leastCurvature is the share of the largest curvature that every row is given, so that H can be divided by.
const leastCurvature = 1e-12

func norm(x []float64) float64 { return math.Sqrt(simd.Dot(x, x)) }
