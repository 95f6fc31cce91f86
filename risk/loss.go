package risk

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// A Loss is the price of a score when the target is y. It must be convex in the
// score, have a continuous slope, and be safe for concurrent use.
type Loss interface {
	// At returns the loss, and its first and second derivatives in the score.
	At(y, score float64) (value, slope, curvature float64)
}

// LossFunc makes a loss of a function.
type LossFunc func(y, score float64) (value, slope, curvature float64)

// At returns f(y, score).
func (f LossFunc) At(y, score float64) (value, slope, curvature float64) { return f(y, score) }

// An empirical is the weighted sum of the losses of all rows, as a function of their scores.
type empirical interface {
	// derive returns the sum, its gradient, and a curvature that is raised where a row's own
	// Newton step would be longer than reach. The next call overwrites their vectors.
	derive(scores []float64, reach float64) (value float64, slope []float64, h *curvature)
}

// squares is half the squared error of one or more targets. Its curvature is constant.
type squares struct {
	y, slope []float64
	h        *curvature
}

func newSquares(y, weights []float64) squares {
	root := make([]float64, len(weights))
	for i, w := range weights {
		root[i] = math.Sqrt(w)
	}
	return squares{y, make([]float64, len(y)), &curvature{rows: len(root), root: root}}
}

func (s squares) derive(scores []float64, _ float64) (float64, []float64, *curvature) {
	misses := s.h.through(floats.SubTo(s.slope, scores, s.y), s.h.scale)
	value := simd.Dot(misses, misses) / 2
	return value, s.h.through(misses, s.h.scale), s.h
}

// lossGrain is the number of rows whose losses make a task.
const lossGrain = 2048

// separable applies a Loss to one score a row.
type separable struct {
	Loss
	y, weights  []float64
	slope, root []float64
	// relative measures a row's reach in units of its error. At 1, a step is then one of iteratively reweighted least squares.
	relative bool
}

func newSeparable(l Loss, y, weights []float64) separable {
	return separable{Loss: l, y: y, weights: weights, slope: make([]float64, len(y)), root: make([]float64, len(y))}
}

func (s separable) derive(scores []float64, reach float64) (float64, []float64, *curvature) {
	value := par.Sum(len(scores), lossGrain, func(from, to int) (sum float64) {
		for i := from; i < to; i++ {
			value, slope, bend := s.At(s.y[i], scores[i])
			if pull := math.Abs(slope); !s.relative {
				bend = max(bend, pull/reach)
			} else if pull > 0 {
				bend = max(bend, pull/(max(1, reach)*math.Abs(s.y[i]-scores[i])))
			}
			sum, s.slope[i], s.root[i] = sum+s.weights[i]*value, s.weights[i]*slope, bend
		}
		return sum
	})
	least := max(leastCurvature*floats.Max(s.root), 1e-200)
	for i, w := range s.weights {
		s.root[i] = math.Sqrt(w * max(s.root[i], least))
	}
	return value, s.slope, &curvature{rows: len(s.root), root: s.root}
}
