package risk

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// softmax is the negative log-likelihood of more than two classes, with a score each.
type softmax struct {
	class          []int
	weights        []float64
	slope, root, q []float64
}

func newSoftmax(class []int, classes int, weights []float64) softmax {
	size := classes * len(class)
	return softmax{class, weights, simd.Make[float64](size), simd.Make[float64](size), simd.Make[float64](size)}
}

func (s softmax) derive(scores []float64, reach float64) (float64, []float64, *curvature) {
	n := len(s.class)
	value := par.Sum(n, stretchRows, func(from, to int) float64 {
		value := s.setProbabilities(scores, from, to)
		s.setRoots(reach, from, to)
		return value
	})
	return value, s.slope, &curvature{n, s.root, s.q}
}

// setProbabilities puts those of some rows in q, and their errors in slope. It returns the rows' loss.
func (s softmax) setProbabilities(scores []float64, from, to int) (value float64) {
	n, top := len(s.class), slices.Clone(scores[from:to])
	for first := n + from; first < len(scores); first += n {
		for r, score := range scores[first:][:len(top)] {
			top[r] = max(top[r], score)
		}
	}
	for first := from; first < len(scores); first += n {
		simd.Exp(floats.SubTo(s.q[first:][:len(top)], scores[first:][:len(top)], top))
	}
	// The odds of the wrong classes are summed apart, since 1 − p would cancel where the row is nearly sure.
	own := make([]float64, len(top))
	for r, class := range s.class[from:to] {
		own[r], s.q[class*n+from+r] = s.q[class*n+from+r], 0
	}
	wrong, share := s.sumClasses(s.q, from, to), make([]float64, len(top))
	for r := range share {
		share[r] = 1 / (own[r] + wrong[r])
	}
	for first := from; first < len(scores); first += n {
		multiply(s.q[first:][:len(top)], share)
		copy(s.slope[first:], s.q[first:][:len(top)])
	}
	for r, class := range s.class[from:to] {
		at := class*n + from + r
		s.q[at], s.slope[at] = own[r]*share[r], -wrong[r]*share[r]
		value += s.weights[from+r] * (top[r] - scores[at] + math.Log1p(own[r]-1+wrong[r]))
	}
	return value
}

// setRoots turns the probabilities of some rows into their curvature, and weights their errors.
func (s softmax) setRoots(reach float64, from, to int) {
	n, count, pull := len(s.class), to-from, 1/reach
	for first := from; first < len(s.q); first += n {
		p, misses := s.q[first:][:count], s.slope[first:][:count]
		for r, miss := range misses {
			p[r] = max(p[r], math.Abs(miss)*pull, leastCurvature)
		}
		multiply(misses, s.weights[from:])
	}
	share, root := s.sumClasses(s.q, from, to), make([]float64, count)
	for r, total := range share {
		share[r], root[r] = 1/total, math.Sqrt(s.weights[from+r])
	}
	for first := from; first < len(s.q); first += n {
		q, roots := s.q[first:][:count], s.root[first:][:count]
		for r, p := range q {
			q[r] = math.Sqrt(p * share[r])
			roots[r] = root[r] * q[r]
		}
	}
}

// sumClasses returns the sum of v over the classes, for some rows.
func (s softmax) sumClasses(v []float64, from, to int) []float64 {
	sums := make([]float64, to-from)
	for first := from; first < len(v); first += len(s.class) {
		simd.AddScaled(sums, v[first:][:len(sums)], 1)
	}
	return sums
}
