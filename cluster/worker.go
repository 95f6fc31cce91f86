package cluster

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/semaphore"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
)

// A Worker is the settings of a process that runs the tasks of any job.
type Worker struct {
	// Store is where this machine finds the store. Empty uses the one that each job names.
	Store string
	// Data lists the folders and prefixes under which jobs may have files read in place.
	// Empty allows any bucket and no folder.
	Data []string
	// Tasks is the most that run at once. Zero is one per thread, as far as the memory budget goes.
	Tasks int
	// Cache is the folder for what is downloaded from buckets. Empty is kernfit in the user's cache folder.
	Cache string
	// CacheSize is in bytes. Zero is [DefaultCacheSize].
	CacheSize int64
	// Ready, if not nil, is called once the worker takes tasks.
	Ready func(tasks int)
}

// DefaultCacheSize is in bytes.
const DefaultCacheSize = 10 << 30

const (
	// usualRoom is the bytes that most tasks ask for.
	usualRoom = 256 << 20
	// leads is how many jobs a worker leads at once.
	leads = 4
	// drain is how long running tasks have to finish once a worker is told to stop. Kubernetes waits 30 s.
	drain = 25 * time.Second
)

// A worker has the activities.
type worker struct {
	*Cluster
	store  *location
	data   []location
	cache  *cache
	budget int64
	memory *semaphore.Weighted // the bytes of the budget that no task has taken
}

// Work runs tasks, within the memory budget of ctx, until ctx ends. It then hands on
// the jobs that it leads, and gives its running tasks 25 seconds to finish.
func (c *Cluster) Work(ctx context.Context, settings Worker) error {
	w, err := c.newWorker(ctx, settings)
	if err != nil {
		return err
	}
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	poll := func(queue, name string, run any, atOnce int) sdk.Worker {
		poller := sdk.New(c.temporal, queue, sdk.Options{
			MaxConcurrentActivityExecutionSize: atOnce,
			DisableWorkflowWorker:              queue != workflowQueue,
			BackgroundActivityContext:          job.Quiet(context.WithoutCancel(ctx)),
			MaxHeartbeatThrottleInterval:       beat,
			DeadlockDetectionTimeout:           time.Minute, // workflows share their threads with the tasks
			WorkerStopTimeout:                  drain,
			OnFatalError:                       fail,
		})
		poller.RegisterActivityWithOptions(run, activity.RegisterOptions{Name: name})
		return poller
	}
	tasks := cmp.Or(settings.Tasks, max(1, min(runtime.GOMAXPROCS(0), int(job.Memory(ctx)/usualRoom))))
	workflows := poll(workflowQueue, cleanType, w.clean, 0)
	workflows.RegisterWorkflowWithOptions(jobWorkflow, workflow.RegisterOptions{Name: jobType})
	workflows.RegisterWorkflowWithOptions(batchWorkflow, workflow.RegisterOptions{Name: batchType})

	var stopped sync.WaitGroup
	for _, poller := range []sdk.Worker{workflows, poll(leadQueue, leadType, w.lead, leads), poll(taskQueue, taskType, w.task, tasks)} {
		if err := poller.Start(); err != nil {
			fail(err)
			break
		}
		stopped.Go(func() {
			<-running.Done()
			poller.Stop()
		})
	}
	if running.Err() == nil && settings.Ready != nil {
		settings.Ready(tasks)
	}
	stopped.Wait()
	if ctx.Err() == nil {
		return context.Cause(running)
	}
	return nil
}

func (c *Cluster) newWorker(ctx context.Context, settings Worker) (*worker, error) {
	if settings.Cache == "" {
		home, err := os.UserCacheDir()
		if err != nil {
			return nil, data.Invalid("%w; name a folder for the cache", err)
		}
		settings.Cache = filepath.Join(home, "kernfit")
	}
	w := &worker{Cluster: c, cache: newCache(settings.Cache, cmp.Or(settings.CacheSize, DefaultCacheSize)), budget: job.Memory(ctx)}
	w.memory = semaphore.NewWeighted(w.budget)
	if settings.Store != "" {
		store, err := parseLocation(settings.Store)
		if err != nil {
			return nil, err
		}
		w.store = &store
	}
	for _, text := range settings.Data {
		root, err := parseLocation(text)
		if err != nil {
			return nil, err
		}
		w.data = append(w.data, root)
	}
	return w, nil
}
