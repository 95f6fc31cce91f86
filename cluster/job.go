package cluster

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
	"google.golang.org/grpc/codes"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
)

// A Job is a handle on one that was submitted. Its outcome stays in the store until [Job.Drop].
type Job struct {
	ID      string
	cluster *Cluster
	shelf   shelf
}

// Job finds a job by its ID. A store that is not empty replaces the one that the job names, for a folder that is mounted elsewhere here.
func (c *Cluster) Job(ctx context.Context, id, store string) (*Job, error) {
	d, err := c.describe(ctx, id)
	if err != nil {
		return nil, err
	}
	l := memo[location](d.GetWorkflowExecutionInfo(), storeMemo)
	if store != "" {
		if l, err = parseLocation(store); err != nil {
			return nil, err
		}
	}
	s, err := openShelf(ctx, l, id, nil)
	if err != nil {
		return nil, err
	}
	return &Job{id, c, s}, nil
}

// Wait returns when the job has ended, with its error and true. Meanwhile it reports the job's
// progress to ctx, and outlasts a server that is down. With false, the error is its own and the job may go on.
func (j *Job) Wait(ctx context.Context) (ended bool, _ error) {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	go j.watch(watching)
	err := j.cluster.await(ctx, j.ID)
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	return !isOutage(err), err
}

// await returns the error that a workflow ends with, or an outage that will not pass.
func (c *Cluster) await(ctx context.Context, id string) error {
	for {
		err := fromTemporal(c.temporal.GetWorkflow(ctx, id, "").Get(ctx, nil))
		if ctx.Err() != nil || !isOutage(err) || !slices.Contains(passing, serviceerror.ToStatus(errors.Unwrap(err)).Code()) {
			return err
		}
		time.Sleep(beat)
	}
}

// passing are the errors of a server that is down or starting.
var passing = []codes.Code{codes.Unavailable, codes.DeadlineExceeded, codes.ResourceExhausted, codes.Canceled, codes.Unknown}

// watch gives each notice again for as long as it holds.
func (j *Job) watch(ctx context.Context) {
	const patience = 5 * time.Second
	for moving := time.Now(); ctx.Err() == nil; time.Sleep(beat) {
		asking, stop := context.WithTimeout(ctx, silence)
		d, err := j.cluster.describe(asking, j.ID)
		stop()
		switch {
		case ctx.Err() != nil:
		case err != nil:
			job.Notice(ctx, "the Temporal server does not answer; the job goes on when it is back")
		case report(ctx, d):
			moving = time.Now()
		case time.Since(moving) > patience:
			job.Stage(ctx, "waiting for a worker")
			job.Notice(ctx, "no worker is free to take the job, which waits for one; kernfit-cluster worker starts one")
		}
	}
}

// report passes on a job's progress, and returns whether a worker has it in hand.
func report(ctx context.Context, d *workflowservice.DescribeWorkflowExecutionResponse) (inHand bool) {
	for _, a := range d.GetPendingActivities() {
		if failure := a.GetLastFailure(); failure != nil {
			why := failure.GetMessage()
			if failure.GetTimeoutFailureInfo() != nil {
				why = "a worker fell silent"
			}
			job.Notice(ctx, "the job was interrupted, and goes on from its finished tasks: %s", why)
		}
		var p progress
		if converter.GetDefaultDataConverter().FromPayloads(a.GetHeartbeatDetails(), &p) == nil && p.Stage != "" {
			job.Progress(ctx, p.Stage, p.Done)
		}
		inHand = inHand || a.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED || a.GetNextAttemptScheduleTime() != nil
	}
	return inHand || stateOf(d.GetWorkflowExecutionInfo()) != Running
}

// Fetch calls read with what the job gave to [Keep] under a name, and reports false if it gave nothing.
func (j *Job) Fetch(ctx context.Context, name string, read func(io.Reader) error) (bool, error) {
	if there, err := j.shelf.Has(ctx, outcomePrefix+name); !there {
		return false, err
	}
	r, err := j.shelf.stream(ctx, outcomePrefix+name)
	if err != nil {
		return true, err
	}
	return true, errors.Join(read(r), r.Close())
}

// Drop removes all that the store has of a job that has ended.
func (j *Job) Drop(ctx context.Context) error {
	if state, err := j.state(ctx); err != nil {
		return err
	} else if state == Running {
		return data.Invalid("%s is running; cancel it instead", j.ID)
	}
	return j.shelf.clear(ctx, outcome|scratch)
}

// Cancel stops a running job and its tasks, and removes all that the store has of it.
func (j *Job) Cancel(ctx context.Context) error {
	if state, err := j.state(ctx); err != nil {
		return err
	} else if state != Running {
		return data.Invalid("%s has already ended (%s); follow it for its outcome, or drop it", j.ID, state)
	}
	temporal := j.cluster.temporal
	if err := temporal.CancelWorkflow(ctx, j.ID, ""); err != nil {
		return err
	}
	// Only workers can end a job in good order, and there may be none.
	if j.cluster.hasWorkers(ctx) {
		waiting, stop := context.WithTimeout(ctx, 3*silence)
		defer stop()
		if ended, _ := j.Wait(job.Quiet(waiting)); ended {
			return j.Drop(ctx)
		}
	}
	if err := temporal.TerminateWorkflow(ctx, j.ID, "", "cancelled with no worker to stop it"); err != nil {
		return err
	}
	return j.Drop(ctx)
}

func (j *Job) state(ctx context.Context) (State, error) {
	d, err := j.cluster.describe(ctx, j.ID)
	return stateOf(d.GetWorkflowExecutionInfo()), err
}

// hasWorkers reports whether one has lately asked for work, or if that cannot be known.
func (c *Cluster) hasWorkers(ctx context.Context) bool {
	const longPoll = 70 * time.Second
	queue, err := c.temporal.DescribeTaskQueue(ctx, workflowQueue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	return err != nil || slices.ContainsFunc(queue.GetPollers(), func(p *taskqueue.PollerInfo) bool {
		return time.Since(p.GetLastAccessTime().AsTime()) < longPoll
	})
}
