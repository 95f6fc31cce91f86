package svm

import (
	"context"
	"fmt"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/qp"
)

// A run solves a plan.
type run struct {
	*training
	*plan
	matrix *gram.Matrix
	// inMatrix has each training row's position in the matrix. Nil means the same.
	inMatrix []int32
	// start, if set, gives a machine's problem a point to start from.
	start func(k int, p *qp.Problem)
	// keep, if set, is given each machine's solution.
	keep func(k int, s *qp.Solution)
	// compress, if set, rewrites a machine's coefficients over other rows.
	compress func(*result)
	ghosts   int
}

func newRun(f formulation, t *training, resolved kernel.Kernel) (*run, error) {
	t, err := t.with(f.options(), resolved)
	if err != nil {
		return nil, err
	}
	p, err := f.plan(t)
	return &run{training: t, plan: p}, err
}

// encode gives the run a matrix of its own, unless it has been lent one.
func (r *run) encode(ctx context.Context) (err error) {
	if r.matrix != nil {
		return nil
	}
	if low, ok := r.solver.(LowRank); ok {
		return low.prepare(ctx, r)
	}
	rows, options := r.Set, gram.Options{Fits: machinesPerRow(len(r.classes))}
	if r.members != nil && !r.oneVsRest && !r.isLinear() { // a class's rows then lie side by side, and need no gathering
		order := make([]int, 0, r.Len())
		r.inMatrix, options.Groups = make([]int32, r.Len()), make([]int, 0, r.Len())
		for class, members := range r.members {
			for _, i := range members {
				r.inMatrix[i], order, options.Groups = int32(len(order)), append(order, int(i)), append(options.Groups, class)
			}
		}
		rows = r.WithTarget(nil).Subset(order)
	}
	r.matrix, err = gram.New(ctx, r.kernel, rows, options)
	return err
}

// A result is what is kept of one solved machine. A task gives it as it is.
type result struct {
	Reading      reading
	Rows         []int32 // the support rows, as positions among the training rows
	Coefficients []float64
	Tolerance    float64 // on the score
	Steps        int
}

// solve runs the machines side by side. Their inner loops take up any threads left over.
func (r *run) solve(ctx context.Context) ([]result, error) {
	if err := r.encode(ctx); err != nil {
		return nil, err
	}
	results, order := make([]result, r.machines), r.order(r.machines)
	grain := 1 + r.machines/mostTasks
	step := job.Steps(ctx, "training", (r.machines+grain-1)/grain)
	return results, par.TryRanges(r.machines, grain, func(from, to int) (err error) {
		defer step()
		for _, k := range order[from:to] {
			if results[k], err = r.solveMachine(ctx, int(k)); err != nil {
				break
			}
		}
		return err
	})
}

// mostTasks keeps threads from contending for machines that take microseconds each.
const mostTasks = 1024

// finish makes the model of the machines' results, or of better settings if a review finds such.
func (r *run) finish(ctx context.Context, results []result) (model.Model, error) {
	if r.review != nil {
		return r.review(ctx, r, results)
	}
	return r.accept(results)
}

func (r *run) accept(results []result) (model.Model, error) {
	machines, err := r.assemble(results)
	if err != nil {
		return nil, err
	}
	return r.wrap(machines), nil
}

// retry solves other settings on the same rows and matrix, as a fit of its own would.
func (r *run) retry(ctx context.Context, f formulation) (*run, []result, error) {
	next, err := newRun(f, r.training, r.kernel)
	if err != nil {
		return nil, nil, err
	}
	next.matrix, next.inMatrix, next.compress, next.ghosts = r.matrix, r.inMatrix, r.compress, r.ghosts
	results, err := next.solve(ctx)
	return next, results, err
}

// A bench is the memory that one machine leaves to the next. Many small ones would otherwise spend most of their time on garbage.
type bench struct {
	machine
	rows     []int32 // in the matrix
	solution *qp.Solution
}

var benches = sync.Pool{New: func() any { return new(bench) }}

func (r *run) solveMachine(ctx context.Context, k int) (result, error) {
	b, _ := benches.Get().(*bench)
	defer func() {
		b.machine = machine{Problem: qp.Problem{Rows: b.Rows, Target: b.Target}}
		benches.Put(b)
	}()
	sol, err := qp.Solve(ctx, r.matrix, r.pose(ctx, k, b))
	if err != nil {
		return result{}, err
	}
	res := b.result(sol)
	if sol.Outcome != qp.Solved {
		return res, r.failure(k, b.machine, sol, res)
	}
	if r.compress != nil {
		kept := res // only this copy escapes to the heap
		r.compress(&kept)
		res = kept
	}
	if b.solution = sol; r.keep != nil {
		r.keep(k, sol)
		b.solution = nil
	}
	return res, nil
}

// pose puts machine k on the bench, and returns its problem as the solver takes it.
func (r *run) pose(ctx context.Context, k int, b *bench) qp.Problem {
	b.machine = r.build(k, b.Problem)
	if r.holdGhosts(&b.Problem); r.start != nil {
		r.start(k, &b.Problem)
	}
	p := b.Problem
	if p.Gap, p.Method, p.Spare = r.gap, r.method, b.solution; r.inMatrix != nil {
		b.rows = b.rows[:0]
		for _, i := range p.Rows {
			b.rows = append(b.rows, r.inMatrix[i])
		}
		p.Rows = b.rows
	}
	if r.machines == 1 {
		p.Progress = func(done float64) { job.Progress(ctx, "training", done) }
	}
	return p
}

func (m *machine) result(sol *qp.Solution) result {
	res, support := result{Reading: m.read(sol), Steps: sol.Steps}, floats.Count(func(c float64) bool { return c != 0 }, sol.Coefficients)
	res.Tolerance, res.Rows, res.Coefficients = sol.Tolerance*res.Reading.Scale, make([]int32, 0, support), make([]float64, 0, support)
	for at, c := range sol.Coefficients {
		if c != 0 {
			res.Rows, res.Coefficients = append(res.Rows, m.Rows[at]), append(res.Coefficients, c*res.Reading.Scale)
		}
	}
	return res
}

// failure explains why machine k was not solved.
func (r *run) failure(k int, m machine, sol *qp.Solution, res result) error {
	where := ""
	if r.machines > 1 {
		where = r.describe(r.pairs[k]) + ": "
	}
	advice, invalid := m.advise(sol.Outcome)
	reason := fmt.Sprintf("after %d steps the optimality conditions are still off by %.3g, where %.3g is allowed", sol.Steps, sol.Violation, max(0, sol.Tolerance))
	switch {
	case sol.Outcome == qp.NotFinite:
		return data.Invalid("%sthe kernel's values are not finite on this data; scale the columns, or check the kernel", where)
	case invalid:
		return data.Invalid("%s%s", where, advice)
	case sol.Outcome == qp.TooFine:
		reason = fmt.Sprintf("rounding errors in the kernel's values are larger than the tolerance of %.3g", sol.Tolerance)
	}
	return &model.ConvergenceError{
		Estimator: r.settings, Reason: where + reason, Advice: advice,
		Summary: model.Summary{
			Rows: r.Len(), Input: r.Schema(), Classes: r.classes, SupportVectors: len(res.Rows),
			Optimum: &model.Optimum{Objective: res.Reading.Objective, DualityGap: res.Reading.Gap, Steps: res.Steps},
		},
	}
}
