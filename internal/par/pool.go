package par

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// spinTime is how long an idle worker polls for work before it sleeps. Waking
// a thread takes about 50 µs, longer than many of a solver's loops, which
// follow each other within a few hundred µs.
const spinTime = 500 * time.Microsecond

// A loop is one call of For. Its tasks go to whoever asks first.
type loop struct {
	task       func(i int)
	n          int64
	next, done atomic.Int64
	finished   chan struct{}
	panicked   atomic.Pointer[any]
}

var pool struct {
	sync.Mutex
	open    []*loop      // loops that may have tasks left, oldest first
	posted  atomic.Int64 // counts the loops ever opened, so that polling takes no lock
	workers int          // goroutines that are working or polling
}

func (l *loop) open(threads int) {
	pool.Lock()
	defer pool.Unlock()
	pool.open = append(pool.open, l)
	pool.posted.Add(1)
	for wanted := min(threads, pool.workers+int(l.n)) - 1; pool.workers < wanted; pool.workers++ {
		go work()
	}
}

func (l *loop) close() {
	pool.Lock()
	defer pool.Unlock()
	k := slices.Index(pool.open, l)
	pool.open = slices.Delete(pool.open, k, k+1)
}

// drain runs tasks until none is left to start.
func (l *loop) drain() {
	for i := l.next.Add(1) - 1; i < l.n; i = l.next.Add(1) - 1 {
		l.run(int(i))
	}
}

func (l *loop) run(i int) {
	defer func() {
		if cause := recover(); cause != nil {
			kept := cause
			l.panicked.Store(&kept)
		}
		if l.done.Add(1) == l.n {
			close(l.finished)
		}
	}()
	if l.panicked.Load() == nil {
		l.task(i)
	}
}

// wait returns when the tasks that others took are done. If that takes long,
// it sleeps and lends its thread to the pool, where those tasks' inner loops are.
func (l *loop) wait() {
	if poll(func() bool { return l.done.Load() == l.n }) {
		return
	}
	addWorkers(-1)
	<-l.finished
	addWorkers(1)
}

func addWorkers(n int) {
	pool.Lock()
	defer pool.Unlock()
	pool.workers += n
}

// work serves open loops until there has been none for spinTime, or the pool has a worker too many.
func work() {
	for idle := false; ; {
		pool.Lock()
		posted := pool.posted.Load()
		k := slices.IndexFunc(pool.open, func(l *loop) bool { return l.next.Load() < l.n })
		if (k < 0 && idle) || pool.workers >= int(threadLimit.Load()) {
			pool.workers--
			pool.Unlock()
			return
		}
		if k < 0 {
			pool.Unlock()
			idle = !poll(func() bool { return pool.posted.Load() != posted })
			continue
		}
		l := pool.open[k]
		pool.Unlock()
		l.drain()
		idle = false
	}
}

// poll reports whether ready became true within spinTime.
func poll(ready func() bool) bool {
	var start time.Time
	for {
		for range 4096 {
			if ready() {
				return true
			}
		}
		if start.IsZero() {
			start = time.Now()
		} else if time.Since(start) > spinTime {
			return false
		}
		runtime.Gosched()
	}
}
