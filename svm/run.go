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
	r.matrix, err = gram.New(ctx, r.kernel, r.Set, gram.Options{Groups: r.class, Fits: machinesPerRow(len(r.classes))})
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
	step := job.Steps(ctx, "training", r.machines)
	return results, par.Try(r.machines, func(at int) (err error) {
		defer step()
		k := int(order[at])
		results[k], err = r.solveMachine(ctx, k)
		return err
	})
}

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
	res := result{Reading: m.read(sol), Steps: sol.Steps}
	res.Tolerance = sol.Tolerance * res.Reading.Scale
	support := 0
	for _, c := range sol.Coefficients {
		if c != 0 {
			support++
		}
	}
	res.Rows, res.Coefficients = make([]int32, 0, support), make([]float64, 0, support)
	for at, c := range sol.Coefficients {
		if c != 0 {
			res.Rows, res.Coefficients = append(res.Rows, rows[at]), append(res.Coefficients, c*res.Reading.Scale)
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
			Rows: r.Len(), Input: r.Schema(), Classes: r.classes, SupportVectors: len(res.Rows),
			Optimum: &model.Optimum{Objective: res.Reading.Objective, DualityGap: res.Reading.Gap, Steps: res.Steps},
		},
	}
}
