package svm

import (
	"cmp"
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// SVR is Vapnik's ε-insensitive regression:
//
//	minimise ½‖w‖² + C·Σ max(0, |yᵢ − f(xᵢ)| − ε).
type SVR struct {
	// C is the price of an error beyond the tube. It defaults to the target's
	// standard deviation, which for the linear kernel is divided by [kernel.UsualVariance].
	C float64 `json:"c,omitempty"`
	// Epsilon is the half-width of the tube in which errors are free, in the
	// target's units. It defaults to a tenth of the target's standard deviation.
	Epsilon *float64      `json:"epsilon,omitempty"`
	Kernel  kernel.Kernel `json:"kernel,omitempty"`
	Tol     float64       `json:"tol,omitempty"`
	Gap     float64       `json:"gap,omitempty"`
	Solver  Solver        `json:"solver,omitempty"`
	Start   *Regressor    `json:"-" spec:"-"`
}

// Task implements [model.Estimator].
func (SVR) Task() model.Task { return model.Regression }

// Fit trains the machine on d.
func (s SVR) Fit(ctx context.Context, d *data.Set) (*Regressor, error) {
	return fit[*Regressor](ctx, s, d, false)
}

// Train implements [model.Estimator].
func (s SVR) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(s.Fit(ctx, d))
}

func (s SVR) options() options {
	return options{"svr", s.Kernel, s.Tol, s.Gap, s.Solver, s.Start.machines(), s.C}
}

func (s SVR) plan(t *training) (*plan, error) {
	r, err := newRegression("svr", t, s.C)
	if err != nil {
		return nil, err
	}
	epsilon := *cmp.Or(s.Epsilon, new(kernel.Tidy(r.spread/10)))
	if !(epsilon >= 0) || math.IsInf(epsilon, 1) {
		return nil, data.Invalid("svr: epsilon is %v; it must be a finite number, 0 or more", epsilon)
	}
	s.Epsilon, s.Kernel, s.Solver, s.Start = &epsilon, t.kernel, t.solver, nil
	return r.plan(s.withC, func() machine { return r.machine(r.problem(epsilon), epsilon) }), nil
}

func (s SVR) withC(c float64) formulation {
	s.C = c
	return s
}
