package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"

	"github.com/kernfit/kernfit/data"
)

// A State says whether a job has ended, and how.
type State string

// The states of a job.
const (
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

func stateOf(info *workflow.WorkflowExecutionInfo) State {
	switch info.GetStatus() {
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING:
		return Running
	case enums.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		return Succeeded
	case enums.WORKFLOW_EXECUTION_STATUS_CANCELED, enums.WORKFLOW_EXECUTION_STATUS_TERMINATED:
		return Cancelled
	default:
		return Failed
	}
}

// A Status describes the latest run of a job.
type Status struct {
	ID, Title string
	State     State
	Started   time.Time
	// Elapsed is up to its end, or to now.
	Elapsed time.Duration
}

// Jobs lists the jobs that Temporal remembers, from the oldest. The list may lag by a moment.
func (c *Cluster) Jobs(ctx context.Context) ([]Status, error) {
	runs, err := c.list(ctx, "WorkflowType = '"+jobType+"'")
	latest := map[string]Status{}
	for _, run := range runs {
		s := Status{ID: run.GetExecution().GetWorkflowId(), Title: memo[string](run, titleMemo), State: stateOf(run), Started: run.GetStartTime().AsTime()}
		if s.Elapsed = time.Since(s.Started); s.State != Running {
			s.Elapsed = run.GetCloseTime().AsTime().Sub(s.Started)
		}
		if s.Started.After(latest[s.ID].Started) {
			latest[s.ID] = s
		}
	}
	return slices.SortedFunc(maps.Values(latest), func(a, b Status) int { return a.Started.Compare(b.Started) }), err
}

func (c *Cluster) list(ctx context.Context, query string) (runs []*workflow.WorkflowExecutionInfo, _ error) {
	for request := (&workflowservice.ListWorkflowExecutionsRequest{Query: query}); ; {
		page, err := c.temporal.ListWorkflow(ctx, request)
		runs, request.NextPageToken = append(runs, page.GetExecutions()...), page.GetNextPageToken()
		if len(request.NextPageToken) == 0 {
			return runs, err
		}
	}
}

var errNoJob = errors.New("there is no job")

func (c *Cluster) describe(ctx context.Context, id string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	d, err := c.temporal.DescribeWorkflow(ctx, id, "")
	if _, missing := errors.AsType[*serviceerror.NotFound](err); missing {
		return nil, data.Invalid("%w %s", errNoJob, id)
	}
	if err != nil {
		return nil, err
	}
	return d.RawResponse, nil
}

// memo returns the zero value for a field that is not there.
func memo[T any](run *workflow.WorkflowExecutionInfo, field string) (value T) {
	_ = converter.GetDefaultDataConverter().FromPayload(run.GetMemo().GetFields()[field], &value)
	return value
}
