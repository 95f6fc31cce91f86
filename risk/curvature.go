package risk

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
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

// spread overwrites u with S·u.
func (h *curvature) spread(u []float64) []float64 { return h.through(u, h.project, h.scale) }

// gather overwrites v with Sᵀ·v.
func (h *curvature) gather(v []float64) []float64 { return h.through(v, h.scale, h.project) }

// divide overwrites g with the shortest u that has S·u = g.
func (h *curvature) divide(g []float64) []float64 { return h.through(g, h.unscale, h.project) }

// applyTo multiplies some rows of v by H.
func (h *curvature) applyTo(v []float64, from, to int) {
	h.scale(v, from, to)
	h.project(v, from, to)
	h.scale(v, from, to)
}

// stretchRows is the number of rows that go through all steps together, within the cache.
const stretchRows = 512

// through returns v, after each step has changed all its rows.
func (h *curvature) through(v []float64, steps ...func(v []float64, from, to int)) []float64 {
	par.Ranges(h.rows, stretchRows*(1+32*h.rows/len(v)), func(from, to int) {
		for _, step := range steps {
			step(v, from, to)
		}
	})
	return v
}

// scale multiplies some rows of v by their roots, and unscale divides them.
func (h *curvature) scale(v []float64, from, to int) {
	for first := 0; first < len(v); first += h.rows {
		multiply(v[first+from:first+to], h.root[first%len(h.root)+from:])
	}
}

func (h *curvature) unscale(v []float64, from, to int) {
	for first := 0; first < len(v); first += h.rows {
		floats.Div(v[first+from:first+to], h.root[first%len(h.root):][from:to])
	}
}

func multiply(values, factors []float64) {
	whole := len(values) &^ (linalg.Lanes - 1)
	simd.For[float64]().Multiply(values[:whole], factors[:whole])
	for i := whole; i < len(values); i++ {
		values[i] *= factors[i]
	}
}

// project applies I − q·qᵀ to some rows of v.
func (h *curvature) project(v []float64, from, to int) {
	if h.q == nil {
		return
	}
	along, products := make([]float64, to-from), make([]float64, to-from)
	for first := from; first < len(v); first += h.rows {
		copy(products, v[first:])
		multiply(products, h.q[first:])
		simd.AddScaled(along, products, 1)
	}
	for first := from; first < len(v); first += h.rows {
		copy(products, along)
		multiply(products, h.q[first:])
		simd.AddScaled(v[first:], products, -1)
	}
}

// rooted returns the product of the roots with v, which is as long.
func (h *curvature) rooted(v []float64) []float64 {
	product := slices.Clone(v)
	multiply(product, h.root)
	return product
}

// diagonal returns that of H.
func (h *curvature) diagonal() []float64 {
	diagonal := h.rooted(h.root)
	for i, q := range h.q {
		diagonal[i] *= max(leastCurvature, 1-q*q)
	}
	return diagonal
}

// leastCurvature is the share of the largest curvature that every row is given, so that H can be divided by.
const leastCurvature = 1e-12

func norm(x []float64) float64 { return math.Sqrt(simd.Dot(x, x)) }
