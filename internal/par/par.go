// Package par runs loops on the one pool of workers, which has GOMAXPROCS
// threads. Loops may nest: an inner loop gets the threads that the outer one
// leaves idle. How work is cut into tasks never depends on the number of
// threads, so neither do results.
package par

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// threadLimit is GOMAXPROCS as the latest loop saw it.
var threadLimit atomic.Int64

// For calls task(0) to task(n−1), starting them in that order, and returns
// when all are done. A panic in a task is raised again in the caller.
func For(n int, task func(i int)) {
	threads := 1
	if n > 1 {
		threads = runtime.GOMAXPROCS(0)
	}
	if threads == 1 {
		for i := range n {
			task(i)
		}
		return
	}
	threadLimit.Store(int64(threads))
	l := &loop{task: task, n: int64(n), finished: make(chan struct{})}
	l.open(threads)
	l.drain()
	l.close()
	l.wait()
	if cause := l.panicked.Load(); cause != nil {
		panic(*cause)
	}
}

// Try is [For] with tasks that can fail. It returns the error of the lowest
// task that fails, and skips later tasks that have not started.
func Try(n int, task func(i int) error) error {
	var (
		mutex  sync.Mutex
		first  error
		failed atomic.Int64
	)
	failed.Store(int64(n))
	For(n, func(i int) {
		if int64(i) > failed.Load() {
			return
		}
		if err := task(i); err != nil {
			mutex.Lock()
			defer mutex.Unlock()
			if int64(i) < failed.Load() {
				first = err
				failed.Store(int64(i))
			}
		}
	})
	return first
}

// Ranges cuts 0 to n into ranges of grain items and runs a task on each.
func Ranges(n, grain int, task func(from, to int)) {
	For((n+grain-1)/grain, func(i int) { task(i*grain, min(n, (i+1)*grain)) })
}

// TryRanges is [Ranges] with tasks that can fail, as in [Try].
func TryRanges(n, grain int, task func(from, to int) error) error {
	return Try((n+grain-1)/grain, func(i int) error { return task(i*grain, min(n, (i+1)*grain)) })
}

// Grain returns how many rows of the given number of values make a task that
// is worth handing to another thread: some tens of microseconds of simple work.
func Grain(values int) int { return max(1, 1<<16/(values+16)) }

// Sum is [Ranges] with tasks that each return a part of a sum. It adds the parts in order.
func Sum(n, grain int, task func(from, to int) float64) (sum float64) {
	parts := make([]float64, (n+grain-1)/grain)
	Ranges(n, grain, func(from, to int) { parts[from/grain] = task(from, to) })
	for _, part := range parts {
		sum += part
	}
	return sum
}
