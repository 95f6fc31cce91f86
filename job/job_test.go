package job_test

import (
	"context"
	"fmt"
	"runtime/debug"
	"testing"

	"github.com/kernfit/kernfit/job"
)

func TestTheDefaultBudgetShrinksWithTheCapacityButNeverGrows(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(500e6))
	for ctx, want := range map[context.Context]int64{
		t.Context():                         300e6,
		job.WithCapacity(t.Context(), 1e9):  600e6,
		job.WithCapacity(t.Context(), 1e12): job.DefaultMemory,
		job.WithMemory(t.Context(), 8e9):    8e9,
	} {
		if got := job.Memory(ctx); got != want {
			t.Errorf("with a capacity of %d the budget is %d, want %d", job.Capacity(ctx), got, want)
		}
	}
}

func Example() {
	ctx := job.WithMemory(context.Background(), 1<<30)
	ctx = job.WithNotices(ctx, func(message string) { fmt.Println("notice:", message) })
	ctx = job.WithProgress(ctx, func(stage string, done float64) { fmt.Println(stage, done) })

	job.Notice(ctx, "the budget is %d MB", job.Memory(ctx)>>20)
	job.Progress(ctx, "training", 0.5)
	job.Notice(job.Quiet(ctx), "nobody hears this")
	// Output:
	// notice: the budget is 1024 MB
	// training 0.5
}
