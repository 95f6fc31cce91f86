// Package job carries, in a context, the settings of a computation that are
// not part of any model: its memory budget, and who hears of its progress and
// its notices. The number of threads is GOMAXPROCS.
package job

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"
)

type (
	memoryKey   struct{}
	capacityKey struct{}
	progressKey struct{}
	noticeKey   struct{}
)

// DefaultMemory is the budget, in bytes, of a context that sets none and has the capacity for it.
// It does not grow with the machine, so that all but small ones choose the same methods.
const DefaultMemory = 2 << 30

// WithMemory sets the number of bytes that a computation may use, its data included.
func WithMemory(ctx context.Context, bytes int64) context.Context {
	return context.WithValue(ctx, memoryKey{}, bytes)
}

// Memory returns the budget in bytes. It defaults to [DefaultMemory], or to three fifths of the [Capacity] if that is less.
func Memory(ctx context.Context) int64 {
	if bytes, ok := ctx.Value(memoryKey{}).(int64); ok && bytes > 0 {
		return bytes
	}
	return min(DefaultMemory, Capacity(ctx)/5*3)
}

// WithCapacity sets the number of bytes that the process can hold.
func WithCapacity(ctx context.Context, bytes int64) context.Context {
	return context.WithValue(ctx, capacityKey{}, bytes)
}

// Capacity returns the bytes that the process can hold. The budget steers how work is done; the
// capacity only refuses input that cannot be held. It defaults to Go's soft memory limit, GOMEMLIMIT.
func Capacity(ctx context.Context) int64 {
	if bytes, ok := ctx.Value(capacityKey{}).(int64); ok && bytes > 0 {
		return bytes
	}
	return debug.SetMemoryLimit(-1)
}

// WithProgress has report called with the current stage and the share of it
// that is done: from 0 to 1, or negative where its length is not known. Calls are frequent
// and may come from several goroutines at once. A nil report silences the work under the context.
func WithProgress(ctx context.Context, report func(stage string, done float64)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// Progress reports that a share of a stage is done.
func Progress(ctx context.Context, stage string, done float64) {
	if report, _ := ctx.Value(progressKey{}).(func(string, float64)); report != nil {
		report(stage, done)
	}
}

// Stage starts a stage whose length is not known.
func Stage(ctx context.Context, stage string) { Progress(ctx, stage, -1) }

// Steps starts a stage of count equal steps. The result is to be called as
// each of them ends, from any goroutine.
func Steps(ctx context.Context, stage string, count int) (step func()) {
	var done atomic.Int64
	Progress(ctx, stage, 0)
	return func() { Progress(ctx, stage, float64(done.Add(1))/float64(count)) }
}

// WithNotices has notify called with each thing that a user should know but
// that is no error, such as a column that was left out. Calls may come from
// several goroutines at once. A nil notify silences the work under the context.
func WithNotices(ctx context.Context, notify func(message string)) context.Context {
	return context.WithValue(ctx, noticeKey{}, notify)
}

// Notice formats a message and passes it on.
func Notice(ctx context.Context, format string, args ...any) {
	if notify, _ := ctx.Value(noticeKey{}).(func(string)); notify != nil {
		notify(fmt.Sprintf(format, args...))
	}
}

// Quiet silences progress and notices, for the inner fits of a larger job.
func Quiet(ctx context.Context) context.Context {
	return WithNotices(WithProgress(ctx, nil), nil)
}
