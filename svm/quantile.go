package svm

import (
	"cmp"
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// Quantile is the quantile regression of Takeuchi, Le, Sears and Smola (2006):
//
//	minimise ½‖w‖² + C·Σ max(τ·rᵢ, (τ − 1)·rᵢ), where rᵢ = yᵢ − f(xᵢ).
type Quantile struct {
	// Tau is the share of targets that lie below the function. It defaults to 0.5, the median.
	Tau float64 `json:"tau,omitempty"`
	// C is as in [SVR].
	C      float64       `json:"c,omitempty"`
	Kernel kernel.Kernel `json:"kernel,omitempty"`
	Tol    float64       `json:"tol,omitempty"`
	Gap    float64       `json:"gap,omitempty"`
	Solver Solver        `json:"solver,omitempty"`
	Start  *Regressor    `json:"-" spec:"-"`
}

// Task implements [model.Estimator].
func (Quantile) Task() model.Task { return model.Regression }

// Fit trains the machine on d.
func (s Quantile) Fit(ctx context.Context, d *data.Set) (*Regressor, error) {
	return fit[*Regressor](ctx, s, d, false)
}

// Train implements [model.Estimator].
func (s Quantile) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(s.Fit(ctx, d))
}

func (s Quantile) options() options {
	return options{"quantile", s.Kernel, s.Tol, s.Gap, s.Solver, s.Start.machines(), s.C}
}

func (s Quantile) plan(t *training) (*plan, error) {
	if !(s.Tau >= 0 && s.Tau < 1) {
		return nil, data.Invalid("quantile: tau is %v; it must be above 0 and below 1", s.Tau)
	}
	r, err := newRegression("quantile", t, s.C)
	if err != nil {
		return nil, err
	}
	s.Tau, s.Kernel, s.Solver, s.Start = cmp.Or(s.Tau, 0.5), t.kernel, t.solver, nil
	return r.plan(s.withC, func() machine {
		p := t.newProblem(1)
		for i, y := range t.Target.Values {
			p.Target[i], p.Lower[i], p.Upper[i] = y-r.mean, r.c*t.Weight(i)*(s.Tau-1), r.c*t.Weight(i)*s.Tau
		}
		return r.machine(p, 0)
	}), nil
}

func (s Quantile) withC(c float64) formulation {
	s.C = c
	return s
}
