package risk

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// options are the settings that the estimators share.
type options struct {
	name      string
	lambda    *float64
	intercept *bool
	kernel    kernel.Kernel
	rank      int
	tol       float64
	seed      uint64
}

func (o options) check() error {
	switch {
	case o.lambda != nil && (!(*o.lambda >= 0) || math.IsInf(*o.lambda, 1)):
		return data.Invalid("%s: lambda is %v; it must be a finite number, 0 or more", o.name, *o.lambda)
	case o.rank < 0:
		return data.Invalid("%s: rank is %d; it must be above 0", o.name, o.rank)
	case !(o.tol >= 0 && o.tol < 1):
		return data.Invalid("%s: tol is %v; it must be above 0 and below 1", o.name, o.tol)
	}
	return nil
}

// A training is checked rows, and the settings that go with them.
type training struct {
	*data.Set
	name      string
	kernel    kernel.Kernel // resolved
	intercept bool
	rank      int
	tol       float64
	seed      uint64
	weights   []float64
	// origin, if not nil, has been taken off the rows of the linear kernel.
	origin []float64
	// input describes the caller's columns. If used is not nil, the rows have only those of them.
	input data.Schema
	used  []int
	// whole is the dual of an earlier fit, if that holds all of K. It serves any other λ.
	whole *dual
}

// newTraining takes rows that have passed [data.Set.ForTraining].
func newTraining(d *data.Set, o options) (*training, error) {
	if err := cmp.Or(o.check(), d.CheckFinite()); err != nil {
		return nil, err
	}
	input := d.Schema()
	d, used := kernel.Narrow(o.kernel, d)
	if _, sum := o.kernel.(kernel.Sum); sum && o.lambda == nil && (o.intercept == nil || *o.intercept) {
		o.kernel = kernel.Even(o.kernel, d) // the search for λ allows for uneven columns only where the whole kernel is linear
	}
	resolved, err := kernel.Resolve(o.kernel, d)
	if err != nil {
		return nil, err
	}
	t := &training{
		name: o.name, kernel: resolved, intercept: o.intercept == nil || *o.intercept,
		rank: o.rank, tol: cmp.Or(o.tol, 1e-6), seed: o.seed, input: input, used: used,
	}
	if t.isLinear() && t.intercept {
		d, t.origin = centred(d)
	}
	return t.on(d), nil
}

// on returns the same settings for other rows.
func (t training) on(d *data.Set) *training {
	if t.Set, t.weights, t.whole = d, d.Weights, nil; d.Weights == nil {
		t.weights = slices.Repeat([]float64{1}, d.Len())
	}
	return &t
}

func (t *training) isLinear() bool {
	_, linear := t.kernel.(kernel.Linear)
	return linear
}

// centred takes the mean off each column where it is beyond the standard deviation, and
// would cost digits. Such a column is more than half full, so sparse rows stay sparse.
func centred(d *data.Set) (_ *data.Set, origin []float64) {
	// Any point near the mean serves, and a column that is nearly full shows in a few rows.
	const sampled, few = 256, 8
	sample := thinned(d, sampled)
	var suspects []int
	if d.X.IsSparse() {
		suspects = thinned(d, few).X.UsedColumns()
		sample = sample.WithX(sample.X.Select(suspects), nil)
	} else {
		suspects = data.Positions[int](0, d.X.Width())
	}
	means, variance := sample.X.Moments(sample.Weights)
	for k, mean := range means {
		if mean*mean <= variance[k] {
			continue
		}
		if origin == nil {
			origin = make([]float64, d.X.Width())
		}
		origin[suspects[k]] = mean
	}
	if origin == nil {
		return d, nil
	}
	return d.WithX(d.X.Affine(origin, slices.Repeat([]float64{1}, len(origin))), d.Columns), origin
}

// A problem is a risk to minimise on a training's rows.
type problem struct {
	loss   empirical
	lambda float64
	// outputs is the number of scores of a row, and coupled the number of those that act together.
	outputs, coupled int
	// reach bounds how far the curvature lets a single row pull its score. It grows
	// while full steps succeed, and so carries Newton's method across a loss's straight parts.
	reach float64
}

func (p problem) quadratic() bool {
	_, quadratic := p.loss.(squares)
	return quadratic
}

// solve returns the method where it ended. The string, unless empty, says why that is not the optimum.
func (t *training) solve(ctx context.Context, p problem) (*newton, string, error) {
	s, err := t.newSpace(ctx, p)
	if err != nil {
		return nil, "", err
	}
	n, failure, err := t.solveIn(ctx, s, p)
	if !errors.Is(err, errSlow) {
		return n, failure, err
	}
	if s, err = t.approximateSpace(ctx, p); err != nil {
		return nil, "", err
	}
	return t.solveIn(ctx, s, p)
}

func (t *training) solveIn(ctx context.Context, s space, p problem) (_ *newton, failure string, err error) {
	zero := func() point {
		return point{make([]float64, p.outputs*s.parameters()), make([]float64, p.outputs*t.Len())}
	}
	n := &newton{space: s, problem: p, at: zero(), spare: zero(), tol: t.tol, intercept: t.intercept, rows: t.Len()}
	if weights, ok := s.(*primal); ok {
		n.polish = weights.direct && t.isLinear() && p.quadratic()
	}
	failure, err = n.minimise(ctx)
	return n, failure, err
}

// fit solves a problem. Settings returns the complete estimator, once the rank is known; a trial has none.
func (t *training) fit(ctx context.Context, p problem, units []unit, settings func() model.Estimator) (Solution, error) {
	n, failure, err := t.solve(ctx, p)
	if err != nil {
		return Solution{}, err
	}
	n.restoreOptimum(units)
	s := Solution{Rows: t.Len(), Input: t.input, Optimum: new(n.optimum)}
	if settings != nil {
		s.Settings = settings()
	}
	if failure != "" {
		return Solution{}, t.stalled(failure, s)
	}
	terms := n.terms(n.at.theta)
	for k, u := range units {
		u.restore(terms, k)
	}
	s.Expansion, err = t.expansionOf(terms)
	return s, err
}

func (t *training) stalled(failure string, s Solution) error {
	return &model.ConvergenceError{
		Estimator: s.Settings, Summary: s.Summary(), Reason: failure,
		Advice: "raise lambda, or scale the columns (put standardize before the model)",
	}
}
