package svm

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/qp"
)

// NuSVC is the ν-classifier of Schölkopf, Smola, Williamson and Bartlett (2000).
// It has the solutions of [SVC], but its parameter has a meaning.
type NuSVC struct {
	// Nu is at least the share of margin errors, and at most that of support
	// vectors. It cannot exceed twice the share of the smaller class in any
	// pair. It defaults to half of that limit or, where the classes overlap by
	// more, to the ν of [SVC]'s default. If no one ν leaves a margin for every
	// pair, as when a class is rare, each takes its own, and Nu stays left out.
	Nu          float64           `json:"nu,omitempty"`
	Kernel      kernel.Kernel     `json:"kernel,omitempty"`
	ClassWeight multiclass.Weight `json:"class_weight,omitzero"`
	Tol         float64           `json:"tol,omitempty"`
	Gap         float64           `json:"gap,omitempty"`
	Solver      Solver            `json:"solver,omitempty"`
	Start       *Classifier       `json:"-" spec:"-"`
}

// Task implements [model.Estimator].
func (NuSVC) Task() model.Task { return model.Classification }

// Fit trains the machine on d.
func (s NuSVC) Fit(ctx context.Context, d *data.Set) (*Classifier, error) {
	return fit[*Classifier](ctx, s, d, false)
}

// Train implements [model.Estimator].
func (s NuSVC) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(s.Fit(ctx, d))
}

// TrainOneVsRest implements [multiclass.Sharer].
func (s NuSVC) TrainOneVsRest(ctx context.Context, d *data.Set) (model.Model, error) {
	return fit[model.Model](ctx, s, d, true)
}

func (s NuSVC) options() options {
	return options{"nusvc", s.Kernel, s.Tol, s.Gap, s.Solver, s.Start.machines(), -s.Nu}
}

func (s NuSVC) plan(t *training) (*plan, error) {
	if err := checkNu("nusvc", s.Nu); err != nil {
		return nil, err
	}
	weights, err := s.ClassWeight.Rows(t.Set, t.classes, t.class, t.absent)
	if err != nil {
		return nil, err
	}
	limit, tightest := t.largestNu(weights)
	s.Kernel, s.Solver, s.Start = t.kernel, t.solver, nil
	leftOut, thinnest, tol := s.Nu == 0, math.Inf(-1), t.tol
	if leftOut {
		s.Nu, thinnest = kernel.Tidy(limit/2), 1/(hardestCost*t.unitCost())
	}
	if t.partial { // by chance, a share of the rows may allow less than all do
		s.Nu = min(s.Nu, 0.9*limit)
	}
	if s.Nu > limit*(1+1e-12) {
		return nil, data.Invalid("nusvc: nu is %v, but can be at most %.6g here: the limit is twice the smaller class's share, and is set by %s",
			s.Nu, limit, tightest)
	}
	if floats.Sum(weights) > firstLayer {
		tol *= largeShare
	}
	p := t.classify(s, func(p qp.Problem) machine {
		bound(&p, 1, weights)
		return marginMachine(p, s.Nu*sumOver(weights, p.Rows)/2, thinnest, tol)
	})
	if leftOut {
		p.review = defaultNu{s, weights, limit, thinnest}.review
	}
	return p, nil
}

// The objective is divided by the squared margin, so it is only as exact as the tolerance, and not
// as its square. On rows that a [cascade] may fit, largeShare of it makes the two fits agree to 10⁻⁴.
const largeShare = 0.125

// marginMachine minimises ½βᵀKβ where each class's coefficients sum to ±sum.
// The two multipliers are the levels of K·β on the two margins, and dividing
// by half their distance puts the margins at ±1. A margin below thinnest is found only roughly.
func marginMachine(p qp.Problem, sum, thinnest, tol float64) machine {
	margin := func(multipliers [2]float64) float64 { return (multipliers[1] - multipliers[0]) / 2 }
	p.Sums = []float64{-sum, sum}
	p.Tolerance = func(multipliers [2]float64) float64 { return tol * max(margin(multipliers), thinnest) }
	return machine{p, func(sol *qp.Solution) reading {
		r := margin(sol.Multipliers)
		if !(r > 0) {
			return reading{}
		}
		return reading{
			Scale: 1 / r, Bias: -(sol.Multipliers[0] + sol.Multipliers[1]) / (2 * r),
			Objective: sol.Objective / (r * r), Gap: sol.Gap / (r * r), Width: r,
		}
	}, func(why qp.Outcome) (string, bool) {
		if why == qp.TooFine {
			return "the classes overlap by more than nu allows, which leaves no margin; raise nu", true
		}
		return "raise nu, or scale the columns", false
	}}
}
