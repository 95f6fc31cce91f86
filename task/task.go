// Package task divides work into numbered tasks, which may run on other machines.
//
// A [Work] is a value that says all that its tasks need. It is stored under the
// hash of its bytes, and each result under that hash and the task's number. So
// no task runs twice, and a computation that is started again passes quickly
// over all that it had finished. A [Site] says where these are stored and who
// runs the tasks: local goroutines, or the workers of package cluster.
package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"sync"
	"time"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
)

// A Work is a struct that [model.Encode] can write, as it must the results.
// Large parts that several works share are best held as a [Ref]. A method
// Room() int64 may state the bytes that a task needs.
type Work[R any] interface {
	// Do runs task k. It may run more than once, and beside other tasks of the same value.
	Do(ctx context.Context, k int) (R, error)
}

// A Batch names a stored [Work]. It is small, and holds nothing of the data.
type Batch struct {
	// Kind is the work's type, and Key its place in the store.
	Kind, Key string
	// Stage names the work in reports of progress.
	Stage string
	Tasks int
	// Room is the bytes that a task may need.
	Room int64
	// Version is that of the site which made it.
	Version string
}

func (b Batch) result(k int) string { return fmt.Sprintf("results/%s/%d", digestOf(b.Key), k) }

// A request is what is stored of a batch. With the version in it, no result of another version is ever taken up.
type request[W any] struct {
	Version, Kind string
	Work          W
}

// A reply is what is stored of a task that has finished.
type reply[R any] struct {
	Result  R
	Notices []string
}

// kinds holds, by [Batch.Kind], the function that runs a task and stores its reply.
var kinds = map[string]func(ctx context.Context, b Batch, k int) error{}

// Register makes a type of work known to workers. It is for init functions.
func Register[W Work[R], R any]() {
	var latest remembered[request[W]] // a worker mostly runs many tasks of one batch in a row
	kinds[reflect.TypeFor[W]().String()] = func(ctx context.Context, b Batch, k int) error {
		asked, err := latest.get(ctx, Ref[request[W]]{b.Key})
		if err != nil {
			return err
		}
		var (
			r     reply[R]
			mutex sync.Mutex
		)
		r.Result, err = asked.Work.Do(job.WithNotices(ctx, func(message string) {
			mutex.Lock()
			defer mutex.Unlock()
			r.Notices = append(r.Notices, message)
		}), k)
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil { // the result may be cut short
			return err
		}
		return write(ctx, b.result(k), r)
	}
}

// Each runs tasks 0 to count−1 of w at the context's [Site], and gives their results to use, in that order, as they come.
func Each[W Work[R], R any](ctx context.Context, stage string, w W, count int, use func(k int, result R) error) error {
	b, err := Prepare(ctx, stage, w, count)
	if err != nil {
		return err
	}
	site, step := siteOf(ctx), job.Steps(ctx, stage, count)
	running, stop := context.WithCancel(ctx)
	var failure error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		failure = site.run(running, b)
	}()
	defer func() { stop(); <-ended }()
	for k := range count {
		if there, err := await(ctx, site.Store, b.result(k), ended); err != nil {
			return err
		} else if !there {
			return cmp.Or(failure, fmt.Errorf("%s: task %d has left no result in the store; do all workers use the same one?", stage, k+1))
		}
		result, err := Result[R](ctx, b, k)
		if err != nil {
			return err
		}
		if err := use(k, result); err != nil {
			return err
		}
		step()
	}
	<-ended
	return cmp.Or(failure, ctx.Err())
}

// await waits until the store has a key, and reports false if it still lacks it when the work has ended.
func await(ctx context.Context, store Store, key string, ended <-chan struct{}) (bool, error) {
	const pause = 200 * time.Millisecond
	for {
		if there, err := store.Has(ctx, key); there || err != nil {
			return there, err
		}
		select {
		case <-ended:
			return store.Has(ctx, key)
		case <-time.After(pause):
		}
	}
}

// room returns the bytes that a task may need: those that its work states, or else
// enough for a block of rows and its working copies.
func room(w any) int64 {
	if stated, ok := w.(interface{ Room() int64 }); ok {
		return stated.Room()
	}
	return 256 << 20
}

// Prepare stores w as a batch of count tasks, and runs none.
func Prepare[W Work[R], R any](ctx context.Context, stage string, w W, count int) (Batch, error) {
	b := Batch{Kind: reflect.TypeFor[W]().String(), Stage: stage, Tasks: count, Room: room(w), Version: siteOf(ctx).Version}
	stored, err := Put(ctx, request[W]{b.Version, b.Kind, w})
	b.Key = stored.Key
	return b, err
}

// Result reads the result of a finished task, and passes on its notices.
func Result[R any](ctx context.Context, b Batch, k int) (R, error) {
	r, err := Ref[reply[R]]{b.result(k)}.Get(ctx)
	for _, message := range r.Notices {
		job.Notice(ctx, "%s", message)
	}
	return r.Result, err
}

// ErrFault matches the error of a task that panicked. Like one that matches [data.ErrInvalid], it would only come again.
var ErrFault = errors.New("this is a fault in kernfit, please report it")

// Do runs task k of a batch on this machine, unless its result is in the store.
// Whatever the task itself could divide, it does on its own.
func (s Site) Do(ctx context.Context, b Batch, k int) error {
	return s.do(job.Quiet(s.alone(ctx)), b, k)
}

// Lead is [Site.Do] for the one task that stands for a whole job, and so has its parts run by the site's Runner.
func (s Site) Lead(ctx context.Context, b Batch) error { return s.do(s.Attach(ctx), b, 0) }

func (s Site) do(ctx context.Context, b Batch, k int) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", ErrFault, cause, debug.Stack())
		}
	}()
	run, known := kinds[b.Kind]
	switch {
	case b.Version != s.Version:
		return data.Invalid("the job is from kernfit %s, and this worker runs %s; use one version for the client and all workers", b.Version, s.Version)
	case !known:
		return data.Invalid("this worker knows no work of the kind %s; use one program for the client and all workers", b.Kind)
	}
	if done, err := s.Store.Has(ctx, b.result(k)); done || err != nil {
		return err
	}
	return run(ctx, b, k)
}
