package task

import (
	"context"
	"os"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

// A Site is where divided work is kept and run.
type Site struct {
	Store Store
	// Runner has the tasks run. Nil runs them on this machine.
	Runner Runner
	// Outside opens a [File] that is not in the store. Nil takes its name for a path on this machine.
	Outside func(ctx context.Context, f File) (*os.File, error)
	// Version names the program. Sites of different versions share no work.
	Version string
}

// A Runner has [Site.Do] called for each task of a batch, by sites with the same
// store, and returns when all have succeeded or one has failed for good.
// It returns soon after ctx ends. Batches may come side by side.
type Runner interface {
	Run(ctx context.Context, b Batch) error
}

type (
	siteKey     struct{}
	dividingKey struct{}
)

// Attach returns a context under which searches, cross-validations and the
// machines of SVMs are divided into tasks at this site, and shards can be read.
func (s Site) Attach(ctx context.Context) context.Context {
	ctx = context.WithValue(context.WithValue(ctx, siteKey{}, s), dividingKey{}, true)
	return model.WithSweeps(ctx, sweep)
}

// alone returns the context of a task: it has the store, and divides nothing.
func (s Site) alone(ctx context.Context) context.Context {
	s.Runner = nil
	return Undivided(context.WithValue(ctx, siteKey{}, s))
}

// Undivided returns a context under which fits of rows in memory are not made into tasks.
func Undivided(ctx context.Context) context.Context {
	return model.WithSweeps(context.WithValue(ctx, dividingKey{}, false), nil)
}

// Dividing reports whether work under ctx should be made into tasks.
func Dividing(ctx context.Context) bool { return ctx.Value(dividingKey{}) == true }

func siteOf(ctx context.Context) Site {
	if s, attached := ctx.Value(siteKey{}).(Site); attached {
		return s
	}
	return Site{Store: nowhere{}}
}

// run has a batch run. On this machine its tasks run side by side as far as each has room.
func (s Site) run(ctx context.Context, b Batch) error {
	if s.Runner != nil {
		return s.Runner.Run(ctx, b)
	}
	lanes := max(1, min(b.Tasks, int(job.Memory(ctx)/b.Room)))
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	par.Lanes(ctx, lanes, b.Tasks, func(k int) {
		if err := s.Do(ctx, b, k); err != nil {
			fail(err)
		}
	})
	return context.Cause(ctx)
}
