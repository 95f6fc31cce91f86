package svm

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/qp"
)

// OneClass is the novelty detector of Schölkopf, Platt, Shawe-Taylor, Smola and
// Williamson (2001). It separates the rows from the origin of the kernel's
// space; its score is Σ αᵢ·k(x, xᵢ) − ρ, with each α between 0 and 1.
type OneClass struct {
	// Nu is at least the share of training rows that are called novel, and at
	// most that of support vectors. It defaults to 0.05.
	Nu float64 `json:"nu,omitempty"`
	// C, in place of Nu, fixes ρ at 1 and bounds each α by C.
	C      float64       `json:"c,omitempty"`
	Kernel kernel.Kernel `json:"kernel,omitempty"`
	Tol    float64       `json:"tol,omitempty"`
	Gap    float64       `json:"gap,omitempty"`
	Solver Solver        `json:"solver,omitempty"`
	// Leeway is added to every score, which moves the boundary out. Many of a few
	// rows lie on it, and as many new ones would fall beyond it. So where the Gaussian
	// kernel's width is left out too, it defaults to what leaves about a share Nu of new rows outside.
	Leeway *float64  `json:"leeway,omitempty"`
	Start  *Detector `json:"-" spec:"-"`
}

// Task implements [model.Estimator].
func (OneClass) Task() model.Task { return model.Novelty }

// Fit trains the machine on d.
func (s OneClass) Fit(ctx context.Context, d *data.Set) (*Detector, error) {
	return fit[*Detector](ctx, s, d, false)
}

// Train implements [model.Estimator].
func (s OneClass) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(s.Fit(ctx, d))
}

func (s OneClass) options() options {
	return options{"oneclass", s.Kernel, s.Tol, s.Gap, s.Solver, s.Start.machines(), s.C - s.Nu}
}

// levelShare is the natural size of a one-class score, as a share of ρ. Inside
// the boundary a wide kernel's score is nearly flat, so a tolerance on the
// scale of ρ itself would misplace many rows.
const levelShare = 0.02

func (s OneClass) plan(t *training) (*plan, error) {
	if err := checkNu("oneclass", s.Nu); err != nil {
		return nil, err
	}
	if err := checkCost("oneclass", s.C); err != nil {
		return nil, err
	}
	if s.C != 0 && s.Nu != 0 {
		return nil, data.Invalid("oneclass: give nu or c, not both")
	}
	written := s.Kernel
	if s.Kernel, s.Solver, s.Start = t.kernel, t.solver, nil; s.C == 0 {
		s.Nu = cmp.Or(s.Nu, 0.05)
	}
	build := func() machine {
		p := t.newProblem(1)
		for i := range p.Upper {
			p.Upper[i] = cmp.Or(s.C, 1) * t.Weight(i)
		}
		level := func(multipliers [2]float64) float64 { return multipliers[0] }
		if s.C == 0 {
			p.Sums = []float64{s.Nu * t.TotalWeight()}
		} else {
			p.Target, level = slices.Repeat([]float64{1}, t.Len()), func([2]float64) float64 { return 1 }
		}
		p.Tolerance = func(multipliers [2]float64) float64 { return t.tol * levelShare * math.Abs(level(multipliers)) }
		return machine{p, func(sol *qp.Solution) reading {
			return reading{Scale: 1, Bias: -level(sol.Multipliers), Objective: sol.Objective, Gap: sol.Gap}
		}, adviseOneClass}
	}
	return novelty{nu: s.Nu, leeway: s.Leeway, written: written, wrap: func(m Machines, leeway *float64) model.Model {
		s.Leeway = leeway
		m.Settings = s
		return &Detector{m}
	}}.plan(t, s, build)
}

func adviseOneClass(why qp.Outcome) (advice string, invalid bool) {
	if why == qp.TooFine {
		return "the rows surround the origin of this kernel's space, so no boundary separates them from it; use the rbf kernel", true
	}
	return "scale the columns, or use the rbf kernel", false
}
