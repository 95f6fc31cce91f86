package par

import (
	"context"
	"sync/atomic"
)

// Lanes is [For] with at most so many tasks under way at once. It starts none after ctx has ended.
func Lanes(ctx context.Context, lanes, n int, task func(i int)) {
	var started atomic.Int64
	For(lanes, func(int) {
		for i := int(started.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(started.Add(1)) - 1 {
			task(i)
		}
	})
}
