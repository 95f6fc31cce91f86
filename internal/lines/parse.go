package lines

import (
	"cmp"
	"runtime"
	"sync"

	"github.com/kernfit/kernfit/internal/par"
)

// Parse returns what parse makes of each block of the next batch, or the error that comes first in the text.
// A block's text lasts only for that call. Each thread reads its blocks into one buffer while the
// others parse, so it touches far less memory than [Reader.Next].
func Parse[T any](r *Reader, parse func(Block) (T, error)) ([]T, error) {
	var (
		results [PerBatch]T
		errs    [PerBatch]error
		mutex   sync.Mutex
		taken   int
		failed  bool
	)
	take := func(buffer *[]byte) (k int, b Block) {
		mutex.Lock()
		defer mutex.Unlock()
		if taken == PerBatch || r.atEnd || failed {
			return 0, Block{}
		}
		k = taken
		b, errs[k] = r.read(buffer)
		if failed = errs[k] != nil; b.Text != "" {
			taken++
		}
		return k, b
	}
	par.For(min(runtime.GOMAXPROCS(0), PerBatch), func(thread int) {
		for k, b := take(&r.buffers[thread]); b.Text != ""; k, b = take(&r.buffers[thread]) {
			results[k], errs[k] = parse(b)
		}
	})
	return results[:taken], cmp.Or(errs[:]...)
}
