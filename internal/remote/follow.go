package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/kernfit/kernfit/cluster"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/cli"
	"github.com/kernfit/kernfit/job"
)

// follow ends as the job's command would have. Only when all is delivered does it drop the outcome from the store.
func follow(ctx context.Context, s cli.Session, j *cluster.Job, address, output string) error {
	if address != "" {
		address = " --cluster " + address
	}
	again := "kernfit-cluster jobs follow " + j.ID + address
	notices := &noticeReader{job: j}
	ended, failure := notices.during(ctx, j.Wait)
	if !ended {
		say(s, "the job goes on; follow it or cancel it with\n  %s\n  kernfit-cluster jobs cancel %s%s", again, j.ID, address)
		return failure
	}
	if errors.Is(failure, cluster.ErrCancelled) {
		return errors.Join(failure, j.Drop(ctx))
	}
	if err := deliver(ctx, s, j, notices, output); errors.Is(err, errGone) {
		return errors.Join(failure, err)
	} else if err != nil {
		return fmt.Errorf("%w\nThe job's outcome stays in the store, for: %s", errors.Join(failure, err), again)
	}
	if err := j.Drop(ctx); err != nil {
		job.Notice(ctx, "the job's outcome stays in the store until it is dropped: %v", err)
	}
	return failure
}

var errGone = errors.New("the job's outcome is not in the store: it has been fetched or dropped, or the store has another path here (--store)")

func readReceipt(ctx context.Context, j *cluster.Job) (r receipt, _ error) {
	there, err := j.Fetch(ctx, receiptPart, func(content io.Reader) error { return json.NewDecoder(content).Decode(&r) })
	if !there && err == nil {
		return r, data.Invalid("%w", errGone)
	}
	return r, err
}

func deliver(ctx context.Context, s cli.Session, j *cluster.Job, notices *noticeReader, output string) error {
	if err := notices.catchUp(ctx); err != nil {
		return err
	}
	if _, err := j.Fetch(ctx, outputPart, func(content io.Reader) error { return s.Save(ctx, output, content) }); err != nil {
		return err
	}
	if _, err := j.Fetch(ctx, stdoutPart, s.Relay); err != nil {
		return err
	}
	// Another client may have dropped the outcome meanwhile, which looks like a command that wrote nothing.
	_, err := readReceipt(ctx, j)
	return err
}

// A noticeReader passes on a job's notices.
type noticeReader struct {
	job  *cluster.Job
	next int
}

func (n *noticeReader) catchUp(ctx context.Context) error {
	for ; ; n.next++ {
		there, err := n.job.Fetch(ctx, noticePart(n.next), func(content io.Reader) error {
			message, err := io.ReadAll(content)
			if err == nil {
				job.Notice(ctx, "%s", message)
			}
			return err
		})
		if !there || err != nil {
			return err
		}
	}
}

// during catches up every second while it waits.
func (n *noticeReader) during(ctx context.Context, wait func(context.Context) (bool, error)) (ended bool, err error) {
	over := make(chan struct{})
	go func() {
		defer close(over)
		ended, err = wait(ctx)
	}()
	for {
		select {
		case <-over:
			return ended, err
		case <-time.After(time.Second):
			_ = n.catchUp(ctx) // the last time counts
		}
	}
}
