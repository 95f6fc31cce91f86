package risk

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// A point is a function in some space, or a step between two.
type point struct {
	// theta holds the space's parameters for each output, and then perhaps that output's bias.
	theta []float64
	// scores has the function's values at the training rows.
	scores []float64
}

func (p point) plus(length float64, step point) point {
	return point{
		floats.AddScaledTo(make([]float64, len(p.theta)), p.theta, length, step.theta),
		floats.AddScaledTo(make([]float64, len(p.scores)), p.scores, length, step.scores),
	}
}

// A space is a way to write the function and to solve for Newton's step. It
// measures residuals so that half their square is about what the objective has left to lose.
type space interface {
	// parameters returns the length of theta for one output.
	parameters() int
	// penalty returns the bilinear form of λ·‖f‖².
	penalty(a, b point) float64
	// residual returns the right-hand side of Newton's equations, and its size.
	residual(ctx context.Context, at point, slope []float64, h *curvature) (rhs []float64, size float64, err error)
	// step solves those equations until their residual is within the aim, and returns the size that is left.
	step(ctx context.Context, rhs []float64, h *curvature, a aim) (step point, left float64, err error)
	// terms writes theta as a sum of kernel values.
	terms(theta []float64) terms
	// leftOut returns the error y − f of each row when the least-squares solution at is fitted again without it.
	leftOut(ctx context.Context, at point, s squares) ([]float64, error)
}

// An aim is the residual that a step is to reach, and where that lies on the fit's way.
type aim struct {
	goal float64
	// first and last are the residuals at the fit's start and end.
	first, last float64
}

// report shows progress as the share of the digits that a residual has gained. It always says to go on.
func (a aim) report(ctx context.Context, s linalg.Solution) bool {
	job.Progress(ctx, "training", min(1, max(0, math.Log(a.first/s.Residual)/math.Log(a.first/a.last))))
	return true
}

// A newton minimises loss + penalty/2 by inexact Newton steps (Dembo, Eisenstat and Steihaug 1982) with a line search.
type newton struct {
	space
	problem
	at        point
	tol       float64
	intercept bool
	rows      int
	// polish asks for a second step on the squared loss. From fresh residuals, that
	// gives weights the digits of an orthogonal factorisation (Björck 1987).
	polish bool

	optimum model.Optimum
}

const (
	// mostSteps is far above the 5 to 30 that a smooth loss takes.
	mostSteps = 200
	// mostRefinements bounds the steps for the squared loss, where all but the first only remove rounding errors.
	mostRefinements = 8
	// flat is the share of the errors that the scores are taken to vary by, at the least.
	flat = 1e-3
	// gradientRounding is the relative error of a sum of slopes, with a wide margin.
	gradientRounding = 1e-12
)

// minimise moves n.at to the optimum. If it cannot, it returns why.
func (n *newton) minimise(ctx context.Context) (failure string, err error) {
	first, quadratic := 0.0, n.quadratic()
	for ; ; n.optimum.Steps++ {
		n.optimum.Objective = n.objective(n.at)
		slope, h := n.loss.derive(n.at.scores, n.reach)
		if !simd.Finite(slope) || !simd.Finite(h.root) || !simd.Finite([]float64{n.optimum.Objective}) {
			return "", data.Invalid("the loss or its derivatives are not finite on this data; scale the target and the weights, or check the loss")
		}
		rhs, size, err := n.residual(ctx, n.at, slope, h)
		if err != nil {
			return "", err
		}
		pull := norm(h.divide(slope))
		goal := n.tol*n.variation(h) + max(n.tol*flat, gradientRounding)*pull
		first, n.optimum.DualityGap = max(first, size), size*size/2
		if n.optimum.Converged = size <= goal; n.optimum.Converged && (!n.polish || n.optimum.Steps != 1) {
			return "", nil
		}
		failure = fmt.Sprintf("after %d of Newton's steps the gradient is %.3g, where %.3g is allowed", n.optimum.Steps, size, goal)
		if n.optimum.Steps == mostSteps || (quadratic && n.optimum.Steps == mostRefinements) {
			return failure, nil
		}
		wanted := max(goal/2, min(size, pull)*min(0.1, math.Sqrt(size/first)))
		if quadratic {
			wanted = min(max(goal/2, size*n.tol/4), size/10)
		}
		step, left, err := n.step(ctx, rhs, h, aim{wanted, first, min(wanted, goal+n.tol*first) / 2})
		if err != nil {
			return "", err
		}
		if quadratic {
			n.at = n.at.plus(1, step)
		} else if !(left < size) || !n.advance(step, slope, max(left, goal)) {
			return failure, nil
		}
	}
}

func (n *newton) objective(at point) float64 { return n.loss.value(at.scores) + n.penalty(at, at)/2 }

// variation measures the scores as residuals are measured. What an intercept
// can absorb counts only as far as it adds rounding errors.
func (n *newton) variation(h *curvature) float64 {
	scores, weights := slices.Clone(n.at.scores), h.rooted(h.root)
	for first := 0; n.intercept && first < len(scores); first += n.rows {
		part := scores[first:][:n.rows]
		floats.AddConst(-stat.Mean(part, weights[first%len(weights):][:n.rows]), part)
	}
	return norm(h.gather(scores)) + 1e-14/n.tol*norm(h.gather(n.at.scores))
}

// advance moves along a step as far as Armijo's rule allows, and reports whether it
// could. A step whose equations were left with a residual may lose that much.
//
// The change in the objective is bounded by its slopes at the middle and the end,
// as it is convex. Its values would not do: one wild target drowns them in rounding.
func (n *newton) advance(step point, slope []float64, left float64) bool {
	const sufficient, shortest = 0.1, 1e-12
	linear, square := n.penalty(n.at, step), n.penalty(step, step)
	moved := make([]float64, len(step.scores))
	slopeAt := func(length float64) float64 {
		return n.loss.along(floats.AddScaledTo(moved, n.at.scores, length, step.scores), step.scores) + linear + length*square
	}
	descent, end := min(0, simd.Dot(slope, step.scores)+linear), slopeAt(1)
	for length := 1.0; length > shortest; length /= 2 {
		middle, next := slopeAt(length/2), n.at.plus(length, step)
		if (middle+end)/2 <= sufficient*descent+left*left && n.objective(next) < math.Inf(1) {
			if n.at, n.reach = next, n.reach*length; length == 1 {
				n.reach *= 4
			}
			return true
		}
		end = middle
	}
	return false
}

// restoreOptimum takes the report back to the targets' own units. Several targets have the squared loss.
func (n *newton) restoreOptimum(units []unit) {
	largest := 0.0
	for _, u := range units {
		largest = max(largest, u.Scale)
	}
	if loss, several := n.loss.(squares); several {
		size, at, y := n.parameters(), n.at.plus(0, n.at), slices.Clone(loss.y)
		for k, u := range units {
			for _, part := range [][]float64{at.theta[k*size:][:size], at.scores[k*n.rows:][:n.rows], y[k*n.rows:][:n.rows]} {
				floats.Scale(u.Scale/largest, part)
			}
		}
		n.optimum.Objective = squares{y, loss.h}.value(at.scores) + n.penalty(at, at)/2
	}
	if units != nil {
		n.optimum.Objective *= largest * largest
		n.optimum.DualityGap *= largest * largest
	}
}
