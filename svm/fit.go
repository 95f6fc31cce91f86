package svm

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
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
	var used []int
	t.Set, used = kernel.Narrow(f.options().kernel, t.Set)
	s, err := state(f, t)
	if err != nil {
		return none, err
	}
	r, err := s.plan(t)
	if err != nil {
		return none, err
	}
	fitted, err := s.solve(ctx, r)
	if err == nil && used != nil {
		rows := machinesOf(fitted).Expansion.Rows
		rows.X = rows.X.Move(d.X.Width(), func(j int) int { return used[j] })
	}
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
	solve := r.solve
	if task.Dividing(ctx) {
		solve = func(ctx context.Context) ([]result, error) { return r.solveInTasks(ctx, s) }
	}
	results, err := solve(ctx)
	if err != nil {
		return nil, err
	}
	m, err := r.finish(ctx, results)
	if err != nil {
		return nil, err
	}
	rows := machinesOf(m).Expansion.Rows
	rows.X = rows.X.Compact() // a model neither pins nor shares the caller's storage
	return m, nil
}
