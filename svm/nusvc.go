package svm

import (
	"cmp"
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/qp"
	"github.com/kernfit/kernfit/shard"
)

// NuSVC is the ν-classifier of Schölkopf, Smola, Williamson and Bartlett (2000).
// It has the solutions of [SVC], but its parameter has a meaning.
type NuSVC struct {
	// Nu is at least the share of margin errors, and at most that of support
	// vectors. It cannot exceed twice the share of the smaller class in any
	// pair. It defaults to half of that limit.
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

// Sweep implements [model.Sweeper].
func (NuSVC) Sweep(ctx context.Context, s model.Sweep) error { return sweep(ctx, s) }

// Akin implements [model.Relative].
func (s NuSVC) Akin(other model.Estimator) bool { return akin(s, other) }

// Divides implements [shard.Estimator].
func (s NuSVC) Divides(_ context.Context, rows *shard.Set) bool { return divides(s, rows) }

// TrainShards implements [shard.Estimator].
func (s NuSVC) TrainShards(ctx context.Context, rows *shard.Set) (model.Model, error) {
	return trainShards(ctx, s, rows)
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
	s.Nu, s.Kernel, s.Solver, s.Start = cmp.Or(s.Nu, kernel.Tidy(limit/2)), t.kernel, t.solver, nil
	if t.partial { // by chance, a share of the rows may allow less than all do
		s.Nu = min(s.Nu, 0.9*limit)
	}
	if s.Nu > limit*(1+1e-12) {
		return nil, data.Invalid("nusvc: nu is %v, but can be at most %.6g here: the limit is twice the smaller class's share, and is set by %s",
			s.Nu, limit, tightest)
	}
	return t.classify(s, func(negative, positive []int32) machine {
		p := signedProblem(negative, positive, func(i int32) float64 { return weights[i] })
		total := 0.0
		for _, i := range p.Rows {
			total += weights[i]
		}
		return marginMachine(p, s.Nu*total/2, t.tol)
	}), nil
}

// marginMachine minimises ½βᵀKβ where each class's coefficients sum to ±sum.
// The two multipliers are the levels of K·β on the two margins, and dividing
// by half their distance puts the margins at ±1.
func marginMachine(p qp.Problem, sum, tol float64) machine {
	margin := func(multipliers [2]float64) float64 { return (multipliers[1] - multipliers[0]) / 2 }
	p.Sums = []float64{-sum, sum}
	p.Tolerance = func(multipliers [2]float64) float64 { return tol * margin(multipliers) }
	return machine{p, func(sol *qp.Solution) outcome {
		r := margin(sol.Multipliers)
		if !(r > 0) {
			return outcome{}
		}
		return outcome{
			scale: 1 / r, bias: -(sol.Multipliers[0] + sol.Multipliers[1]) / (2 * r),
			objective: sol.Objective / (r * r), gap: sol.Gap / (r * r), width: r,
		}
	}, func(why qp.Outcome) (string, bool) {
		if why == qp.TooFine {
			return "the classes overlap by more than nu allows, which leaves no margin; raise nu", true
		}
		return "raise nu, or scale the columns", false
	}}
}

// largestNu returns the largest ν that every machine can meet, and names the machine that sets it.
func (t *training) largestNu(weights []float64) (limit float64, tightest string) {
	totals, all := make([]float64, len(t.classes)), 0.0
	for i, c := range t.class {
		totals[c], all = totals[c]+weights[i], all+weights[i]
	}
	limit = math.Inf(1)
	var worst [2]int
	for _, pair := range t.pairs {
		a, b := all-totals[pair[1]], totals[pair[1]]
		if pair[0] != rest {
			a = totals[pair[0]]
		}
		if nu := 2 * min(a, b) / (a + b); nu < limit {
			limit, worst = nu, pair
		}
	}
	return limit, t.describe(worst)
}

func checkNu(name string, nu float64) error {
	if !(nu >= 0 && nu <= 1) {
		return data.Invalid("%s: nu is %v; it must be above 0 and at most 1", name, nu)
	}
	return nil
}
