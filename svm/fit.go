package svm

import (
	"context"
	"fmt"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/qp"
	"github.com/kernfit/kernfit/task"
)

func fit[M model.Model](ctx context.Context, f formulation, d *data.Set, oneVsRest bool) (none M, err error) {
	t, err := newTraining(f.Task(), d, oneVsRest)
	if err != nil {
		return none, err
	}
	if err := t.CheckFinite(); err != nil {
		return none, err
	}
	s, err := state(f, t)
	if err != nil {
		return none, err
	}
	r, err := s.plan(t)
	if err != nil {
		return none, err
	}
	fitted, err := s.solve(ctx, r)
	m, _ := fitted.(M)
	return m, err
}

// A statement is all that a fit needs besides its rows, in a form that a task can be sent.
type statement struct {
	Settings  model.Estimator // a formulation
	Kernel    kernel.Kernel   // resolved
	Start     *Machines
	OneVsRest bool
	// Ghosts counts the last rows, which stand for others. Partial says that even so some rows are missing. See [cascade].
	Ghosts  int
	Partial bool
}

func state(f formulation, t *training) (statement, error) {
	resolved, err := f.options().resolve(t)
	return statement{Settings: f, Kernel: resolved, Start: f.options().start, OneVsRest: t.oneVsRest}, err
}

func (s statement) plan(t *training) (*run, error) {
	t.partial = s.Partial
	r, err := newRun(formulationOf(s.Settings), t, s.Kernel)
	if err == nil {
		r.start, r.ghosts = s.Start.starter(t), s.Ghosts
	}
	return r, err
}

func (s statement) solve(ctx context.Context, r *run) (model.Model, error) {
	var (
		machines Machines
		err      error
	)
	if task.Dividing(ctx) {
		machines, err = r.solveInTasks(ctx, s)
	} else if err = r.encode(ctx); err == nil {
		machines, err = r.solve(ctx)
	}
	if err != nil {
		return nil, err
	}
	rows := machines.Expansion.Rows
	rows.X = rows.X.Compact() // a model neither pins nor shares the caller's storage
	return r.wrap(machines), nil
}

// encode gives the run a matrix of its own.
func (r *run) encode(ctx context.Context) (err error) {
	if low, ok := r.solver.(LowRank); ok {
		return low.prepare(ctx, r)
	}
	r.matrix, err = gram.New(ctx, r.kernel, r.Set, gram.Options{Groups: r.class, Fits: machinesPerRow(len(r.classes))})
	return err
}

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

// A result is what is kept of one solved machine.
type result struct {
	outcome
	rows         []int32 // the support rows, as positions among the training rows
	coefficients []float64
	tolerance    float64 // on the score
	steps        int
}

// solve runs the machines side by side. Their inner loops take up any threads left over.
func (r *run) solve(ctx context.Context) (Machines, error) {
	results, order := make([]result, r.machines), r.order(r.machines)
	step := job.Steps(ctx, "training", r.machines)
	err := par.Try(r.machines, func(at int) (err error) {
		defer step()
		k := int(order[at])
		results[k], err = r.solveMachine(ctx, k)
		return err
	})
	if err != nil {
		return Machines{}, err
	}
	return r.assemble(results)
}

func (r *run) solveMachine(ctx context.Context, k int) (result, error) {
	m := r.build(k)
	rows := m.Rows
	r.holdGhosts(&m.Problem)
	if m.Gap, m.Method = r.gap, r.method; r.start != nil {
		r.start(k, &m.Problem)
	}
	if r.inMatrix != nil {
		m.Rows = make([]int32, len(rows))
		for at, i := range rows {
			m.Rows[at] = r.inMatrix[i]
		}
	}
	if r.machines == 1 {
		m.Progress = func(done float64) { job.Progress(ctx, "training", done) }
	}
	sol, err := qp.Solve(ctx, r.matrix, m.Problem)
	if err != nil {
		return result{}, err
	}
	res := result{outcome: m.read(sol), steps: sol.Steps}
	res.tolerance = sol.Tolerance * res.scale
	support := 0
	for _, c := range sol.Coefficients {
		if c != 0 {
			support++
		}
	}
	res.rows, res.coefficients = make([]int32, 0, support), make([]float64, 0, support)
	for at, c := range sol.Coefficients {
		if c != 0 {
			res.rows, res.coefficients = append(res.rows, rows[at]), append(res.coefficients, c*res.scale)
		}
	}
	if sol.Outcome != qp.Solved {
		return res, r.failure(k, m, sol, res)
	}
	if r.compress != nil {
		r.compress(&res)
	}
	if r.keep != nil {
		r.keep(k, sol)
	}
	return res, nil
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
			Rows: r.Len(), Input: r.Schema(), Classes: r.classes, SupportVectors: len(res.rows),
			Optimum: &model.Optimum{Objective: res.objective, DualityGap: res.gap, Steps: res.steps},
		},
	}
}
