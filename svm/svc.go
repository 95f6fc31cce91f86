package svm

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/qp"
)

// SVC is the soft-margin classifier of Cortes and Vapnik (1995):
//
//	minimise ½‖w‖² + C·Σ max(0, 1 − yᵢ·f(xᵢ)).
//
// More than two classes get a machine for each pair.
type SVC struct {
	// C is the price of a margin error. +Inf asks for a hard margin, and then
	// classes that overlap are an error. It defaults to 1, or for the linear
	// kernel to one over [kernel.UsualVariance].
	C           float64           `json:"c,omitempty"`
	Kernel      kernel.Kernel     `json:"kernel,omitempty"`
	ClassWeight multiclass.Weight `json:"class_weight,omitzero"`
	Tol         float64           `json:"tol,omitempty"`
	Gap         float64           `json:"gap,omitempty"`
	Solver      Solver            `json:"solver,omitempty"`
	Start       *Classifier       `json:"-" spec:"-"`
}

// Task implements [model.Estimator].
func (SVC) Task() model.Task { return model.Classification }

// Fit trains the machine on d.
func (s SVC) Fit(ctx context.Context, d *data.Set) (*Classifier, error) {
	return fit[*Classifier](ctx, s, d, false)
}

// Train implements [model.Estimator].
func (s SVC) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(s.Fit(ctx, d))
}

// TrainOneVsRest implements [multiclass.Sharer].
func (s SVC) TrainOneVsRest(ctx context.Context, d *data.Set) (model.Model, error) {
	return fit[model.Model](ctx, s, d, true)
}

func (s SVC) options() options {
	return options{"svc", s.Kernel, s.Tol, s.Gap, s.Solver, s.Start.machines(), s.C}
}

func (s SVC) plan(t *training) (*plan, error) {
	if !(s.C >= 0) {
		return nil, data.Invalid("svc: c is %v; it must be above 0", s.C)
	}
	s.Kernel, s.Solver, s.Start = t.kernel, t.solver, nil
	if s.C == 0 {
		s.C = t.unitCost()
	}
	weights, err := s.ClassWeight.Rows(t.Set, t.classes, t.class, t.absent)
	if err != nil {
		return nil, err
	}
	sums, tolerance := []float64{0}, fixedTolerance(t.tol)
	return t.classify(s, func(p qp.Problem) machine {
		if bound(&p, s.C, weights); math.IsInf(s.C, 1) {
			return hardMargin(p, t.tol)
		}
		// β = y·α, so the dual is ½βᵀKβ − yᵀβ with Σβ = 0.
		for v := range p.Target {
			p.Target[v] = math.Copysign(1, float64(v-p.Split))
		}
		p.Sums, p.Tolerance = sums, tolerance
		return machine{p, func(sol *qp.Solution) reading {
			return reading{Scale: 1, Bias: -sol.Multipliers[0], Objective: sol.Objective, Gap: sol.Gap}
		}, adviseScaling}
	}), nil
}

// hardMargin finds the nearest points of the classes' convex hulls (Bennett and
// Bredensteiner, 2000). Unlike the usual dual, that has a solution when the
// classes overlap, namely distance 0, so the failure shows quickly.
func hardMargin(p qp.Problem, tol float64) machine {
	m := marginMachine(p, 1, math.Inf(-1), tol)
	read := m.read
	m.read = func(sol *qp.Solution) reading {
		o := read(sol)
		o.Objective = -o.Objective // ½‖w‖² − Σα, where Σα = ‖w‖²
		return o
	}
	m.advise = func(why qp.Outcome) (string, bool) {
		if why == qp.TooFine {
			return "the classes are not separable with this kernel, so there is no hard margin; give a finite c", true
		}
		return "the classes may not be separable with this kernel; give a finite c, or scale the columns", false
	}
	return m
}
