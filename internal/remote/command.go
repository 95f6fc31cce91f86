package remote

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/kernfit/kernfit/cluster"
	"github.com/kernfit/kernfit/internal/cli"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/task"
)

func init() { task.Register[command]() }

// The parts of a job's outcome.
const (
	receiptPart = "receipt"
	stdoutPart  = "stdout"
	outputPart  = "output"
)

// noticePart has each notice on its own, so that it can be shown while the job runs. They may quote rows, which Temporal must not see.
func noticePart(k int) string { return fmt.Sprint("notice-", k) }

// A command is the work of a job's lead.
type command struct {
	Args   []string
	Inputs []cli.Input
	// Output only tells the job from the same one in another folder.
	Output string
}

// Do keeps what the command printed even if it fails, as a fit does whose test file is bad.
func (c command) Do(ctx context.Context, _ int) (done bool, _ error) {
	var (
		mutex         sync.Mutex
		notices       int
		failure, lost error
	)
	noticing := job.WithNotices(ctx, func(message string) {
		mutex.Lock()
		defer mutex.Unlock()
		lost = cmp.Or(lost, cluster.Keep(ctx, noticePart(notices), func(w io.Writer) error {
			_, err := io.WriteString(w, message)
			return err
		}))
		notices++
	})
	save := func(write func(io.Writer) error) error { return cluster.Keep(ctx, outputPart, write) }
	err := cluster.Keep(ctx, stdoutPart, func(stdout io.Writer) error {
		failure = cli.Replay(noticing, c.Args, c.Inputs, stdout, save)
		return nil
	})
	mutex.Lock()
	defer mutex.Unlock()
	return true, cmp.Or(err, lost, failure)
}
