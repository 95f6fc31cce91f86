package svm

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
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
	s.Kernel, s.Solver, s.Start = t.kernel, t.solver, nil
	thinnest := math.Inf(-1)
	var review func(context.Context, *run, []result) (model.Model, error)
	if s.Nu == 0 {
		s.Nu, thinnest = kernel.Tidy(limit/2), 1/(hardestCost*t.unitCost())
		review = func(ctx context.Context, r *run, results []result) (model.Model, error) {
			if slices.ContainsFunc(results, func(res result) bool { return res.Reading.Width < thinnest }) {
				return s.widen(ctx, r, weights, limit)
			}
			return r.accept(results)
		}
	}
	if t.partial { // by chance, a share of the rows may allow less than all do
		s.Nu = min(s.Nu, 0.9*limit)
	}
	if s.Nu > limit*(1+1e-12) {
		return nil, data.Invalid("nusvc: nu is %v, but can be at most %.6g here: the limit is twice the smaller class's share, and is set by %s",
			s.Nu, limit, tightest)
	}
	tol := t.tol
	if floats.Sum(weights) > firstLayer {
		tol *= largeShare
	}
	p := t.classify(s, func(p qp.Problem) machine {
		bound(&p, 1, weights)
		return marginMachine(p, s.Nu*sumOver(weights, p.Rows)/2, thinnest, tol)
	})
	p.review = review
	return p, nil
}

// The objective is divided by the squared margin, so it is only as exact as the tolerance, and not
// as its square. On rows that a [cascade] may fit, largeShare of it makes the two fits agree to 10⁻⁴.
const largeShare = 0.125

// The default ν must leave the margin that a cost of hardestCost times the default would. A thinner one is fitted to noise.
const hardestCost = 100

// widen replaces a default ν that left too thin a margin. The machines of
// [SVC] always have one, and each is the ν-machine whose ν is Σ|β|/(C·n).
func (s NuSVC) widen(ctx context.Context, r *run, weights []float64, limit float64) (model.Model, error) {
	const reach = 0.95 // of the limit, where the smaller class would be all margin errors
	c := r.unitCost()
	plain, results, err := r.retry(ctx, SVC{C: c, ClassWeight: s.ClassWeight, Tol: s.Tol, Gap: s.Gap, Solver: s.Solver})
	if err != nil {
		return nil, err
	}
	for k, res := range results {
		negative, positive := r.sides(k)
		sum := floats.Norm(res.Coefficients, 1)
		s.Nu = max(s.Nu, math.Ceil(100*sum/(c*sumOver(weights, negative, positive)*limit))/100*limit)
		results[k].Reading.Objective, results[k].Reading.Width = res.Reading.Objective+sum, 1/c
	}
	if s.Nu = kernel.Tidy(s.Nu); s.Nu <= reach*limit && r.compress == nil {
		if plain, results, err = r.retry(ctx, s); err != nil {
			return nil, err
		}
		return plain.accept(results)
	}
	job.Notice(ctx, "nusvc: no one nu leaves a margin here, so each pair of classes has that of svc(c=%v); class_weight=balanced helps a rare class", c)
	s.Nu = 0
	r.settings = r.classify(s, nil).settings
	return r.accept(results)
}

func sumOver(weights []float64, sides ...[]int32) (total float64) {
	for _, rows := range sides {
		for _, i := range rows {
			total += weights[i]
		}
	}
	return total
}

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
