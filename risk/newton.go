package risk

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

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

// set makes p the point at some length along a step from another.
func (p point) set(from point, length float64, step point) {
	floats.AddScaledTo(p.theta, from.theta, length, step.theta)
	floats.AddScaledTo(p.scores, from.scores, length, step.scores)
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
	// It may overwrite rhs, and its next call the step.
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

// onTime reports whether conjugate gradients, which began with a residual of
// first, look set to reach their goal within some steps. They are given a few to show it.
func onTime(s linalg.Solution, first, goal, affordable float64) bool {
	steps := float64(s.Steps)
	return steps < min(max(10, affordable/5), 50, affordable) || math.Log(first/s.Residual)/steps > math.Log(first/goal)/affordable
}

// A newton minimises loss + penalty/2 by inexact Newton steps (Dembo, Eisenstat and Steihaug 1982) with a line search.
type newton struct {
	space
	problem
	tol       float64
	intercept bool
	rows      int
	// polish asks for a second step on the squared loss, unless the first left only rounding errors.
	// From fresh residuals, that gives weights the digits of an orthogonal factorisation (Björck 1987).
	polish bool

	at, spare point
	// slope and h are the loss's derivatives at the point that was measured last.
	slope   []float64
	h       *curvature
	optimum model.Optimum
}

const (
	// mostSteps is far above the 5 to 30 that a smooth loss takes.
	mostSteps = 200
	// mostRefinements bounds the steps for the squared loss, where all but the first only remove rounding errors.
	mostRefinements = 8
	// flat is the share of the errors that the scores are taken to vary by, at the least.
	flat = 1e-3
	// gradientRounding and valueRounding are the relative errors of a sum of slopes and of losses, with a wide margin.
	gradientRounding, valueRounding = 1e-12, 1e-14
	// polished is the share of the first residual from which a further step gains no digits.
	polished = 1e-14
)

// minimise moves n.at to the optimum. If it cannot, it returns why.
func (n *newton) minimise(ctx context.Context) (failure string, err error) {
	first, quadratic := 0.0, n.quadratic()
	for n.optimum.Objective = n.measure(n.at, n.reach); ; n.optimum.Steps++ {
		if !simd.Finite(n.slope) || !simd.Finite(n.h.root) || !simd.Finite([]float64{n.optimum.Objective}) {
			return "", data.Invalid("the loss or its derivatives are not finite on this data; scale the target and the weights, or check the loss")
		}
		rhs, size, err := n.residual(ctx, n.at, n.slope, n.h)
		if err != nil {
			return "", err
		}
		pull := norm(n.h.divide(append(n.spare.scores[:0], n.slope...)))
		goal := n.tol*n.variation() + max(n.tol*flat, gradientRounding)*pull
		first, n.optimum.DualityGap = max(first, size), size*size/2
		if n.optimum.Converged = size <= goal; n.optimum.Converged && (!n.polish || n.optimum.Steps != 1 || size < polished*first) {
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
		step, left, err := n.step(ctx, rhs, n.h, aim{wanted, first, min(wanted, goal+n.tol*first) / 2})
		if err != nil {
			return "", err
		}
		if quadratic {
			n.at.set(n.at, 1, step)
			n.optimum.Objective = n.measure(n.at, 0)
		} else if !(left < size) || !n.advance(step, max(left, goal)) {
			return failure, nil
		}
	}
}

// measure returns the objective at a point, and takes the loss's derivatives there.
func (n *newton) measure(at point, reach float64) (objective float64) {
	objective, n.slope, n.h = n.loss.derive(at.scores, reach)
	return objective + n.penalty(at, at)/2
}

// variation measures the scores as residuals are measured. What an intercept
// can absorb counts only as far as it adds rounding errors.
func (n *newton) variation() float64 {
	absorbed, centred := 0.0, n.spare.scores
	copy(centred, n.at.scores)
	for first := 0; n.intercept && first < len(centred); first += n.rows {
		part, root := centred[first:][:n.rows], n.h.root[first%len(n.h.root):][:n.rows]
		multiply(part, root)
		total := simd.Dot(root, root)
		mean := simd.Dot(part, root) / total
		copy(part, n.at.scores[first:])
		floats.AddConst(-mean, part)
		absorbed += total * mean * mean
	}
	return norm(n.h.gather(centred)) + valueRounding/n.tol*math.Sqrt(absorbed)
}

// advance moves along a step as far as Armijo's rule allows, and reports whether it
// could. A step whose equations were left with a residual may lose that much.
//
// Near the optimum, or with one wild target, the change in the objective is lost in
// rounding. It is then bounded by the slopes at the middle and the end, as the objective is convex.
func (n *newton) advance(step point, left float64) bool {
	const sufficient, shortest, growth = 0.1, 1e-12, 4
	linear, square := n.penalty(n.at, step), n.penalty(step, step)
	before, descent := n.optimum.Objective, min(0, simd.Dot(n.slope, step.scores)+linear)
	for length, reach := 1.0, growth*n.reach; length > shortest; length, reach = length/2, n.reach*length/2 {
		var objective float64
		slopeAt := func(length float64) float64 {
			n.spare.set(n.at, length, step)
			objective = n.measure(n.spare, reach)
			return simd.Dot(n.slope, step.scores) + linear + length*square
		}
		end := slopeAt(length)
		falls := objective-before < sufficient*length*descent-valueRounding*math.Abs(before)
		if !falls && objective < math.Inf(1) {
			falls = (slopeAt(length/2)+end)/2 <= sufficient*descent+left*left
			slopeAt(length)
		}
		if falls {
			n.at, n.spare, n.reach, n.optimum.Objective = n.spare, n.at, reach, objective
			return true
		}
	}
	return false
}

// restoreOptimum takes the report back to the targets' own units.
func (n *newton) restoreOptimum(units []unit) {
	if units == nil {
		return
	}
	largest := slices.MaxFunc(units, func(a, b unit) int { return cmp.Compare(a.Scale, b.Scale) }).Scale
	if loss, ok := n.loss.(squares); ok && len(units) > 1 {
		size, at := n.parameters(), point{slices.Clone(n.at.theta), slices.Clone(n.at.scores)}
		loss.y = slices.Clone(loss.y)
		for k, u := range units {
			for _, part := range [][]float64{at.theta[k*size:][:size], at.scores[k*n.rows:][:n.rows], loss.y[k*n.rows:][:n.rows]} {
				floats.Scale(u.Scale/largest, part)
			}
		}
		value, _, _ := loss.derive(at.scores, 0)
		n.optimum.Objective = value + n.penalty(at, at)/2
	}
	n.optimum.Objective *= largest * largest
	n.optimum.DualityGap *= largest * largest
}
