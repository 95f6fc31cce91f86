package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/task"
)

// A progress is what a lead's heartbeat holds.
type progress struct {
	Stage string
	Done  float64
}

// beating runs work while it tells the server that this worker lives, and how far the work is.
func beating(ctx context.Context, work func(ctx context.Context) error) error {
	var latest atomic.Pointer[progress]
	latest.Store(&progress{})
	ended := make(chan error, 1)
	go func() {
		ended <- work(job.WithProgress(ctx, func(stage string, done float64) { latest.Store(&progress{stage, done}) }))
	}()
	for {
		select {
		case err := <-ended:
			return err
		case <-time.After(beat):
			activity.RecordHeartbeat(ctx, latest.Load())
		}
	}
}

// site refuses a store that the job's client has not written to, so a job can send a worker nowhere else.
func (w *worker) site(ctx context.Context, t ticket) (task.Site, error) {
	store := *cmp.Or(w.store, &t.Store)
	s, err := openShelf(ctx, store, t.ID, w.cache)
	if err != nil {
		return task.Site{}, err
	}
	there, err := s.Has(ctx, t.Proof)
	if err == nil && !there {
		err = data.Invalid("a worker finds nothing of this job in %s; the client and all workers must share one store", store)
	}
	outside := func(ctx context.Context, f task.File) (*os.File, error) { return w.openOutside(ctx, f, store) }
	return task.Site{Store: s, Outside: outside, Version: w.version}, err
}

func (w *worker) task(ctx context.Context, s span) error {
	err := beating(ctx, func(ctx context.Context) error {
		site, err := w.site(ctx, s.Job)
		if err != nil {
			return err
		}
		return w.do(ctx, site, s.Batch, s.From)
	})
	return toTemporal(ctx, err, true)
}

// do runs a task once there is room for it.
func (w *worker) do(ctx context.Context, site task.Site, b task.Batch, k int) error {
	room := min(b.Room, w.budget)
	if err := w.memory.Acquire(ctx, room); err != nil {
		return err
	}
	defer w.memory.Release(room)
	return site.Do(job.WithMemory(ctx, w.budget), b, k)
}

type shelfKey struct{}

// Keep stores a part of a job's outcome, whole or not at all, for [Job.Fetch]. It is for a job's lead, and for [Request.Prepare].
func Keep(ctx context.Context, name string, write func(io.Writer) error) error {
	store, inJob := ctx.Value(shelfKey{}).(task.Store)
	if !inJob {
		return errors.New("only the lead of a job has an outcome to keep")
	}
	return store.Write(ctx, outcomePrefix+name, write)
}

func (w *worker) lead(ctx context.Context, s span) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-activity.GetWorkerStopChannel(ctx):
			stop()
		case <-ctx.Done():
		}
	}()
	err := beating(ctx, func(ctx context.Context) error {
		site, err := w.site(ctx, s.Job)
		if err != nil {
			return err
		}
		site.Runner = runner{w, site, s.Job, batchPrefix(ctx)}
		return site.Lead(context.WithValue(ctx, shelfKey{}, site.Store), s.Batch)
	})
	return toTemporal(ctx, err, false)
}

// batchPrefix starts the IDs of the batches of the run that an activity belongs to.
func batchPrefix(ctx context.Context) string {
	run := activity.GetInfo(ctx).WorkflowExecution
	return run.ID + "/" + run.RunID + "/"
}

// A runner makes each batch a workflow. It leaves them running when its lead stops, for the next
// lead to find by their IDs, as it does those that have finished. The job's cleaning ends them.
type runner struct {
	*worker
	site   task.Site
	job    ticket
	prefix string
}

func (r runner) Run(ctx context.Context, b task.Batch) error {
	if b.Tasks == 1 { // the lead would only wait for it, and a small search makes dozens
		return r.do(ctx, r.site, b, 0)
	}
	run, err := r.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:                       fmt.Sprintf("%s%s/%d", r.prefix, path.Base(b.Key), b.Tasks),
		TaskQueue:                workflowQueue,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		WorkflowIDReusePolicy:    enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
	}, batchType, span{r.job, b, 0, b.Tasks})
	if err = outage(err); err == nil {
		err = r.await(ctx, run.GetID())
	}
	return cmp.Or(ctx.Err(), err)
}

func (w *worker) clean(ctx context.Context, t ticket, which parts) error {
	err := beating(ctx, func(ctx context.Context) error {
		s, err := openShelf(ctx, *cmp.Or(w.store, &t.Store), t.ID, nil)
		if err != nil {
			return err
		}
		// Temporal's list lags a little. A batch that it misses fails at its next task, for want of the proof.
		batches, err := w.list(ctx, fmt.Sprintf("WorkflowId STARTS_WITH '%s' AND ExecutionStatus = 'Running'", batchPrefix(ctx)))
		for _, b := range batches {
			_ = w.temporal.CancelWorkflow(ctx, b.GetExecution().GetWorkflowId(), "") // it may just have ended
		}
		for _, b := range batches {
			_ = w.temporal.GetWorkflow(ctx, b.GetExecution().GetWorkflowId(), "").Get(ctx, nil) // only its end matters
		}
		return errors.Join(err, s.clear(ctx, which))
	})
	return toTemporal(ctx, err, true)
}
