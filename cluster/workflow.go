package cluster

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/kernfit/kernfit/task"
)

// The task queues. A lead mostly waits for tasks, so it must never hold a place that they need.
const (
	workflowQueue = "kernfit"
	leadQueue     = "kernfit-leads"
	taskQueue     = "kernfit-tasks"
)

// The names of the workflows, and then of the activities.
const (
	jobType   = "kernfit-job"
	batchType = "kernfit-batch"

	leadType  = "kernfit-lead"
	taskType  = "kernfit-task"
	cleanType = "kernfit-clean"
)

const (
	// beat is how often an activity reports, and so how soon it hears that it is cancelled.
	beat = 500 * time.Millisecond
	// silence is how long it takes for a worker to count as lost.
	silence = 8 * time.Second
	// attempts, with longestPause between them, ride out two and a half minutes without the store.
	attempts     = 20
	longestPause = 10 * time.Second
	// forever stands in for the limit that Temporal demands. Heartbeats, not time, show that work is stuck.
	forever = 365 * 24 * time.Hour

	// fanOut is the most activities or children of one workflow. Each adds up to 6 events to its
	// history, where Temporal warns at 10,240 events and allows 2,000 pending activities.
	fanOut = 250
	// window is how many children run at once, so that 2,000 tasks are on offer.
	window = 8
)

// A ticket is all that Temporal is told of a job.
type ticket struct {
	ID    string
	Store location
	// Proof is a key that the store has for as long as the job runs.
	Proof string
}

// A span is the tasks of a batch from From up to, and without, To.
type span struct {
	Job      ticket
	Batch    task.Batch
	From, To int
}

func onQueue(ctx workflow.Context, queue string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:           queue,
		StartToCloseTimeout: forever,
		HeartbeatTimeout:    silence,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: attempts, MaximumInterval: longestPause},
		// So that nothing writes after the cleaning.
		WaitForCancellation: true,
		// Or the worker that runs the workflow would take the tasks first.
		DisableEagerExecution: true,
	})
}

// jobWorkflow has the same short history for any job, since its batches are workflows of their own.
func jobWorkflow(ctx workflow.Context, s span) error {
	err := workflow.ExecuteActivity(onQueue(ctx, leadQueue), leadType, s).Get(ctx, nil)
	which := scratch
	if ctx.Err() != nil {
		which, err = scratch|outcome, ctx.Err()
	}
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	if failure := workflow.ExecuteActivity(onQueue(ctx, workflowQueue), cleanType, s.Job, which).Get(ctx, nil); failure != nil {
		workflow.GetLogger(ctx).Warn("the job's scratch data stays until it is fetched or dropped", "error", failure)
	}
	return err
}

// batchWorkflow runs few tasks itself, and divides many among children. Unlike continuing
// as new, that bounds each history without ever leaving workers to wait for a straggler.
func batchWorkflow(ctx workflow.Context, s span) error {
	count, size := s.To-s.From, 1
	for size*fanOut < count {
		size *= fanOut
	}
	if size == 1 {
		return runAll(onQueue(ctx, taskQueue), count, count, func(ctx workflow.Context, k int) workflow.Future {
			return workflow.ExecuteActivity(ctx, taskType, s.part(k, size))
		})
	}
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{WaitForCancellation: true})
	return runAll(ctx, (count+size-1)/size, window, func(ctx workflow.Context, k int) workflow.Future {
		return workflow.ExecuteChildWorkflow(ctx, batchType, s.part(k, size))
	})
}

func (s span) part(k, size int) span {
	s.From += k * size
	s.To = min(s.To, s.From+size)
	return s
}

// runAll starts count futures, atOnce at a time. The first error cancels the others, and is returned when they have ended.
func runAll(ctx workflow.Context, count, atOnce int, start func(ctx workflow.Context, k int) workflow.Future) (first error) {
	running, cancel := workflow.WithCancel(ctx)
	selector := workflow.NewSelector(ctx)
	for started, ended := 0, 0; ended < started || started < count && first == nil; {
		if started < count && started-ended < atOnce && first == nil {
			selector.AddFuture(start(running, started), func(f workflow.Future) {
				if err := f.Get(ctx, nil); err != nil && first == nil {
					first = err
					cancel()
				}
			})
			started++
		} else {
			selector.Select(ctx)
			ended++
		}
	}
	return first
}
