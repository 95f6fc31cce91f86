package svm

import (
	"cmp"
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/qp"
)

// NuSVR is the ν-regression of Schölkopf, Smola, Williamson and Bartlett
// (2000): [SVR] with a tube that finds its own width.
type NuSVR struct {
	// C is as in [SVR].
	C float64 `json:"c,omitempty"`
	// Nu is at least the share of rows outside the tube and, while the tube
	// has a width, at most that of support vectors. It defaults to 0.5.
	Nu     float64       `json:"nu,omitempty"`
	Kernel kernel.Kernel `json:"kernel,omitempty"`
	Tol    float64       `json:"tol,omitempty"`
	Gap    float64       `json:"gap,omitempty"`
	Solver Solver        `json:"solver,omitempty"`
	Start  *Regressor    `json:"-" spec:"-"`
}

// Task implements [model.Estimator].
func (NuSVR) Task() model.Task { return model.Regression }

// Fit trains the machine on d.
func (s NuSVR) Fit(ctx context.Context, d *data.Set) (*Regressor, error) {
	return fit[*Regressor](ctx, s, d, false)
}

// Train implements [model.Estimator].
func (s NuSVR) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(s.Fit(ctx, d))
}

func (s NuSVR) options() options {
	return options{"nusvr", s.Kernel, s.Tol, s.Gap, s.Solver, s.Start.machines(), s.C}
}

func (s NuSVR) plan(t *training) (*plan, error) {
	if err := checkNu("nusvr", s.Nu); err != nil {
		return nil, err
	}
	r, err := newRegression("nusvr", t, s.C)
	if err != nil {
		return nil, err
	}
	s.Nu, s.Kernel, s.Solver, s.Start = cmp.Or(s.Nu, 0.5), t.kernel, t.solver, nil
	return r.plan(s.withC, func() machine {
		// Each sign's variables sum to half of C·ν·n. Where that is more than the
		// coefficients need, both of a row's variables take the rest, and ε is 0.
		p, sum := r.problem(0), r.c*s.Nu*t.TotalWeight()/2
		width := func(multipliers [2]float64) float64 { return max(0, (multipliers[1]-multipliers[0])/2) }
		p.Sums, p.Split = []float64{sum, -sum}, len(p.Rows)
		p.Tolerance = func(multipliers [2]float64) float64 { return r.tolerance(width(multipliers)) }
		return machine{p, func(sol *qp.Solution) reading {
			return r.read(&p, sol, (sol.Multipliers[0]+sol.Multipliers[1])/2, width(sol.Multipliers))
		}, adviseScaling}
	}), nil
}

func (s NuSVR) withC(c float64) formulation {
	s.C = c
	return s
}
