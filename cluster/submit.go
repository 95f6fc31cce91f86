package cluster

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/task"
)

// A Request describes a job.
type Request struct {
	// Store is a folder that all workers mount, or an s3:// or gs:// URL.
	Store string
	// Title is shown in lists of jobs, and so is seen by Temporal.
	Title string
	// Prepare stores the inputs, and returns the lead's batch from [task.Prepare].
	// What it gives the store to write is called after it has returned, if at all.
	Prepare func(ctx context.Context) (task.Batch, error)
}

// The fields of a job's memo.
const (
	titleMemo = "title"
	storeMemo = "store"
)

// presentKey is in the store from a job's start until it is dropped.
const presentKey = outcomePrefix + ".present"

// Submit starts a job. Its ID comes from its content, so if the same one is running,
// or has succeeded and was not dropped, that is returned and nothing is uploaded.
func (c *Cluster) Submit(ctx context.Context, r Request) (*Job, error) {
	store, err := parseLocation(r.Store)
	if err != nil {
		return nil, err
	}
	inputs := &postponed{writes: map[string]func(io.Writer) error{}}
	b, err := r.Prepare(context.WithValue(task.Site{Store: inputs, Version: c.version}.Attach(ctx), shelfKey{}, inputs))
	if err != nil {
		return nil, err
	}
	j := &Job{ID: fmt.Sprintf("%s%.6x", idPrefix, sha256.Sum256(fmt.Append(nil, store, b.Key))), cluster: c}
	if j.shelf, err = openShelf(ctx, store, j.ID, nil); err != nil {
		return nil, err
	}
	present, err := j.shelf.Has(ctx, presentKey)
	if err != nil {
		return nil, fmt.Errorf("the store %s: %w", store, err)
	}
	earlier, err := c.describe(ctx, j.ID)
	if err != nil && !errors.Is(err, errNoJob) {
		return nil, err
	}
	if state := stateOf(earlier.GetWorkflowExecutionInfo()); state == Running || state == Succeeded && present {
		job.Notice(ctx, "this job was started before, as %s", j.ID)
		return j, nil
	}
	inputs.writes[presentKey] = func(io.Writer) error { return nil }
	if err := inputs.upload(ctx, j.shelf); err != nil {
		return nil, errors.Join(fmt.Errorf("uploading to %s: %w", store, err), j.shelf.clear(context.WithoutCancel(ctx), outcome|scratch))
	}
	_, err = c.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:                       j.ID,
		TaskQueue:                workflowQueue,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		Memo:                     map[string]any{titleMemo: r.Title, storeMemo: store},
	}, jobType, span{ticket{j.ID, store, b.Key}, b, 0, 1})
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", j.ID, err)
	}
	return j, nil
}

// postponed is the store of a job that has no ID yet, since that depends on all its content.
type postponed struct {
	mutex  sync.Mutex
	writes map[string]func(io.Writer) error
}

func (*postponed) Has(context.Context, string) (bool, error) { return false, nil }

func (*postponed) Open(context.Context, string) (*os.File, error) {
	return nil, errors.New("a job's store cannot be read before the job starts")
}

func (p *postponed) Write(_ context.Context, key string, write func(io.Writer) error) error {
	if strings.HasPrefix(key, task.ByContent) {
		write = verified(key, write)
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.writes[key] = write
	return nil
}

// upload drops the outcome of an earlier run, and passes over what an earlier upload had finished.
func (p *postponed) upload(ctx context.Context, s shelf) error {
	if err := errors.Join(s.create(), s.clear(ctx, outcome)); err != nil {
		return err
	}
	step := job.Steps(ctx, "uploading", len(p.writes))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(uploads)
	for key, write := range p.writes {
		group.Go(func() error {
			defer step()
			if there, err := s.Has(ctx, key); there || err != nil {
				return err
			}
			return s.Write(ctx, key, write)
		})
	}
	if err := group.Wait(); !errors.Is(err, errWrongContent) {
		return err
	}
	return data.Invalid("an input changed while it was being read")
}

// uploads is how many files are sent at once. Each to S3 buffers several parts of 8 MB.
const uploads = 4
