package risk

import (
	"math"
	"slices"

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
	value(scores []float64) float64
	// along returns the slope in a direction.
	along(scores, direction []float64) float64
	// derive returns the gradient, and a curvature that is raised where a row's own Newton step would be longer than reach.
	derive(scores []float64, reach float64) (slope []float64, h *curvature)
}

// squares is half the squared error of one or more targets. Its curvature is constant.
type squares struct {
	y []float64
	h *curvature
}

func newSquares(y, weights []float64) squares {
	root := make([]float64, len(weights))
	for i, w := range weights {
		root[i] = math.Sqrt(w)
	}
	return squares{y, &curvature{rows: len(root), root: root}}
}

func (s squares) errors(scores []float64) []float64 {
	return floats.SubTo(make([]float64, len(scores)), scores, s.y)
}

func (s squares) value(scores []float64) float64 {
	return math.Pow(norm(s.h.gather(s.errors(scores))), 2) / 2
}

func (s squares) along(scores, direction []float64) float64 {
	return simd.Dot(s.h.apply(s.errors(scores)), direction)
}

func (s squares) derive(scores []float64, _ float64) ([]float64, *curvature) {
	return s.h.apply(s.errors(scores)), s.h
}

// lossGrain is the number of rows whose losses make a task.
const lossGrain = 4096

// separable applies a Loss to one score a row.
type separable struct {
	Loss
	y, weights []float64
	// relative measures a row's reach in units of its error. At 1, a step is then one of iteratively reweighted least squares.
	relative bool
}

func (s separable) value(scores []float64) float64 {
	return par.Sum(len(scores), lossGrain, func(from, to int) (sum float64) {
		for i := from; i < to; i++ {
			value, _, _ := s.At(s.y[i], scores[i])
			sum += s.weights[i] * value
		}
		return sum
	})
}

func (s separable) along(scores, direction []float64) float64 {
	return par.Sum(len(scores), lossGrain, func(from, to int) (sum float64) {
		for i := from; i < to; i++ {
			_, slope, _ := s.At(s.y[i], scores[i])
			sum += s.weights[i] * slope * direction[i]
		}
		return sum
	})
}

func (s separable) derive(scores []float64, reach float64) ([]float64, *curvature) {
	slope, root := make([]float64, len(scores)), make([]float64, len(scores))
	par.Ranges(len(scores), lossGrain, func(from, to int) {
		for i := from; i < to; i++ {
			_, slope[i], root[i] = s.At(s.y[i], scores[i])
			if pull := math.Abs(slope[i]); !s.relative {
				root[i] = max(root[i], pull/reach)
			} else if pull > 0 {
				root[i] = max(root[i], pull/(max(1, reach)*math.Abs(s.y[i]-scores[i])))
			}
		}
	})
	least := max(leastCurvature*slices.Max(root), 1e-200)
	for i, w := range s.weights {
		slope[i], root[i] = w*slope[i], math.Sqrt(w*max(root[i], least))
	}
	return slope, &curvature{rows: len(root), root: root}
}
