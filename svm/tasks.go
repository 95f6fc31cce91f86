package svm

import (
	"context"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/task"
)

func init() { task.Register[solving]() }

// solving deals the machines of a fit out to tasks, largest first.
type solving struct {
	Statement statement
	Rows      task.Ref[task.Rows]
	Tasks     int
}

// Room is all there is, since a task's cache takes what it can, and its loops all threads.
func (solving) Room() int64 { return 1 << 62 }

// solved is what a task gives for one machine.
type solved struct {
	Machine int
	Result  result
	Failure *task.Failure
}

func (w solving) Do(ctx context.Context, part int) ([]solved, error) {
	d, err := task.Load(ctx, w.Rows)
	if err != nil {
		return nil, err
	}
	t, err := newTraining(w.Statement.Settings.Task(), d, w.Statement.OneVsRest)
	if err != nil {
		return nil, err
	}
	r, err := w.Statement.plan(t)
	if err != nil {
		return nil, err
	}
	if err := r.encode(ctx); err != nil {
		return nil, err
	}
	order := r.order(r.machines)
	all := make([]solved, (r.machines-part+w.Tasks-1)/w.Tasks)
	par.For(len(all), func(at int) {
		k := int(order[part+at*w.Tasks])
		res, err := r.solveMachine(ctx, k)
		all[at] = solved{k, res, task.FailureOf(err)}
	})
	return all, nil
}

// solveInTasks is [run.solve] at the context's site.
func (r *run) solveInTasks(ctx context.Context, s statement) ([]result, error) {
	rows, err := task.Put(ctx, task.Pack(r.Set))
	if err != nil {
		return nil, err
	}
	// Each row is in a machine for every other class. With one against the rest, it is in all.
	work := task.Effort(r.Set, r.Len())
	if r.oneVsRest {
		work *= float64(r.machines)
	}
	w := solving{s, rows, max(1, min(r.machines, int(work)))}
	results := make([]result, r.machines)
	return results, task.Each(ctx, "training", w, w.Tasks, func(_ int, part []solved) error {
		for _, m := range part {
			if m.Failure != nil {
				return m.Failure.Err()
			}
			results[m.Machine] = m.Result
		}
		return nil
	})
}
