package risk

import (
	"math"
	"slices"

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

// spread returns S·u.
func (h *curvature) spread(u []float64) []float64 { return h.chain(u, nil, multiply) }

// gather returns Sᵀ·v.
func (h *curvature) gather(v []float64) []float64 { return h.chain(v, multiply, nil) }

// apply returns H·v.
func (h *curvature) apply(v []float64) []float64 { return h.chain(v, multiply, multiply) }

// divide returns the shortest u with S·u = g.
func (h *curvature) divide(g []float64) []float64 { return h.chain(g, divide, nil) }

// A scaling changes each value by the root that goes with it.
type scaling func(values, roots []float64)

func multiply(values, roots []float64) {
	for i, root := range roots[:len(values)] {
		values[i] *= root
	}
}

func divide(values, roots []float64) {
	for i, root := range roots[:len(values)] {
		values[i] /= root
	}
}

// stretchRows is the number of rows that go through all steps together, within the cache.
const stretchRows = 512

// chain returns v after a scaling, I − q·qᵀ and another scaling. Either scaling may be nil.
func (h *curvature) chain(v []float64, before, after scaling) []float64 {
	out := slices.Clone(v)
	par.Ranges(h.rows, stretchRows*(1+16*h.rows/len(v)), func(from, to int) {
		scale := func(by scaling) {
			for first := 0; by != nil && first < len(out); first += h.rows {
				by(out[first+from:first+to], h.root[first%len(h.root)+from:])
			}
		}
		scale(before)
		h.project(out, from, to)
		scale(after)
	})
	return out
}

// project applies I − q·qᵀ to some rows of v.
func (h *curvature) project(v []float64, from, to int) {
	if h.q == nil {
		return
	}
	along := make([]float64, to-from)
	for first := from; first < len(v); first += h.rows {
		q, part := h.q[first:][:len(along)], v[first:][:len(along)]
		for i := range along {
			along[i] += q[i] * part[i]
		}
	}
	for first := from; first < len(v); first += h.rows {
		q, part := h.q[first:][:len(along)], v[first:][:len(along)]
		for i, length := range along {
			part[i] -= length * q[i]
		}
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
