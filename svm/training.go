package svm

import (
	"cmp"
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/qp"
)

// A formulation is one of the estimators.
type formulation interface {
	model.Estimator
	options() options
	// plan fills in the defaults and states the machines' problems.
	plan(t *training) (*plan, error)
}

// options are the settings that all formulations have.
type options struct {
	name     string
	kernel   kernel.Kernel
	tol, gap float64
	solver   Solver
	start    *Machines
	// effort orders related settings so that each is a good start for the next. It is 0 where C or ν is left out.
	effort float64
}

// resolve returns the kernel for the rows of t.
func (o options) resolve(t *training) (kernel.Kernel, error) {
	if o.name == "oneclass" || o.name == "svdd" {
		return kernel.ResolveForNovelty(o.kernel, t.Set)
	}
	if o.effort == 0 {
		return kernel.Resolve(kernel.Even(o.kernel, t.Set), t.Set)
	}
	return kernel.Resolve(o.kernel, t.Set)
}

// A training is checked rows, and the settings that go with them.
type training struct {
	*data.Set
	classification
	kernel   kernel.Kernel // resolved
	tol, gap float64
	solver   Solver // complete
	method   qp.Method
	// partial says that the rows are a share of those that the settings are meant for.
	partial bool
}

// A plan is a fit that is ready to be solved.
type plan struct {
	settings model.Estimator // complete
	machines int
	// build states machine k. It may take the memory of a spare problem.
	build func(k int, spare qp.Problem) machine
	wrap  func(Machines) model.Model
	// review, if set, takes the place of [run.accept]. It settles the defaults that only a solution shows.
	review func(ctx context.Context, r *run, results []result) (model.Model, error)
}

// A machine is one problem, whose Rows are positions among the training rows, and how to read its solution.
type machine struct {
	qp.Problem
	read func(*qp.Solution) reading
	// advise says what to change after a failure, and whether that is the input's fault.
	advise func(qp.Outcome) (advice string, invalid bool)
}

// A reading turns a solution β into the score Scale·K·β + Bias.
type reading struct {
	Scale, Bias    float64
	Objective, Gap float64
	Width          float64 // see Machines.Widths
	// Misfit is a regression's loss on its rows, as a share of the mean's. It is 0 unless the kernel is, or has proved to be, indefinite.
	Misfit float64
}

func newTraining(task model.Task, d *data.Set, oneVsRest bool) (*training, error) {
	d, err := d.ForTraining(task.Supervised())
	if err != nil {
		return nil, err
	}
	t := &training{Set: d}
	if task == model.Classification {
		t.classification, err = newClassification(d, oneVsRest)
	}
	return t, err
}

// with returns the training with a formulation's options and its resolved kernel.
func (t training) with(o options, resolved kernel.Kernel) (*training, error) {
	if !(o.tol >= 0 && o.tol < 2) {
		return nil, data.Invalid("%s: tol is %v; it must be above 0 and below 2", o.name, o.tol)
	}
	if !(o.gap >= 0 && o.gap < 1) {
		return nil, data.Invalid("%s: gap is %v; it must be above 0 and below 1", o.name, o.gap)
	}
	t.kernel, t.tol, t.gap = resolved, cmp.Or(o.tol, 1e-3), o.gap
	if o.solver != nil {
		t.solver, t.method = o.solver, o.solver.method()
	}
	if low, ok := o.solver.(LowRank); ok {
		low.Rank = cmp.Or(low.Rank, defaultRank)
		t.solver = low
	}
	if t.isLinear() && t.Len() > largeLinear && o.tol == 0 && o.gap == 0 {
		t.gap = linearGap
	}
	return &t, nil
}

// Past largeLinear rows, a linear machine without a written tol also stops at
// linearGap: its last few violators would cost more than all the rest.
const (
	largeLinear = 2000
	linearGap   = 8e-4
)

func (t *training) isLinear() bool {
	_, linear := kernel.AsLinear(t.kernel)
	return linear
}

// unitCost is the default C. A formula's defaults make its values about 1, but x·y has the
// columns' units, and a sum of kernels or a count of substrings has any size.
func (t *training) unitCost() float64 {
	if _, unscaled := t.kernel.(kernel.Linear); unscaled {
		return kernel.Tidy(1 / kernel.UsualVariance(t.Set))
	}
	switch t.kernel.(type) {
	case kernel.Formula, kernel.Rescale, kernel.Precomputed:
		return 1
	}
	diagonal, _ := gram.Diagonal(t.kernel, t.Set) // the fit reports a row that the kernel refuses
	total := 0.0
	for i, value := range diagonal {
		total += t.Weight(i) * value
	}
	if !(total > 0) || math.IsInf(total, 1) {
		return 1
	}
	return kernel.Tidy(t.TotalWeight() / total)
}

// newProblem has all the training rows, with one variable each or two.
func (t *training) newProblem(perRow int) qp.Problem {
	return problemIn(make([]float64, 3*perRow*t.Len()), data.Positions[int32](0, t.Len()))
}

// problemIn takes the targets and the bounds from the thirds of values.
func problemIn(values []float64, rows []int32) qp.Problem {
	n := len(values) / 3
	return qp.Problem{Rows: rows, Target: values[:n], Lower: values[n : 2*n], Upper: values[2*n:]}
}

func fixedTolerance(tolerance float64) func([2]float64) float64 {
	return func([2]float64) float64 { return tolerance }
}

func adviseScaling(qp.Outcome) (advice string, invalid bool) {
	return "scale the columns (put standardize before the model), or lower c", false
}
