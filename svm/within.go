package svm

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/qp"
)

// FitWithin fits one of this package's estimators so that no optimality
// condition is off by more than violation, in the units of LIBSVM's dual and
// its option -e. The estimator's Tol, which follows the scale of the problem, holds too.
func FitWithin(ctx context.Context, e model.Estimator, d *data.Set, violation float64) (*Machines, error) {
	f, ok := e.(formulation)
	if !ok || !(violation > 0) {
		return nil, data.Invalid("FitWithin needs a support vector machine and a violation above 0, not %T and %v", e, violation)
	}
	m, err := fit[model.Model](ctx, within{f, violation}, d, false)
	if err != nil {
		return nil, err
	}
	return machinesOf(m), nil
}

// within is a formulation with a cap on its tolerance.
type within struct {
	formulation
	violation float64
}

func (w within) plan(t *training) (*plan, error) {
	p, err := w.formulation.plan(t)
	if err != nil {
		return nil, err
	}
	p.review = nil // LIBSVM takes a solution as it comes
	build := p.build
	p.build = func(k int, spare qp.Problem) machine {
		m := build(k, spare)
		relative := m.Tolerance
		m.Tolerance = func(multipliers [2]float64) float64 { return min(w.violation, relative(multipliers)) }
		return m
	}
	return p, nil
}
