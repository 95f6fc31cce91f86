package job_test

import (
	"context"
	"fmt"

	"github.com/kernfit/kernfit/job"
)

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
