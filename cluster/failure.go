package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"go.temporal.io/sdk/temporal"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/task"
)

// An outageError is a failure of the store or the server, and so no verdict on the work.
type outageError struct{ error }

func (e outageError) Unwrap() error { return e.error }

// outage returns nil for nil.
func outage(err error) error {
	if err == nil {
		return nil
	}
	return outageError{err}
}

func isOutage(err error) bool {
	_, is := errors.AsType[outageError](err)
	return is
}

// invalidType is, in Temporal, the type of an error that the user can cure.
const invalidType = "Invalid"

// longestMessage, in bytes, keeps a stack trace whole and stays far below Temporal's limit on payloads.
const longestMessage = 16 << 10

// toTemporal makes an activity's error final, unless another attempt could end otherwise.
// Of an error that is no outage and no bad input, that is assumed only if hopeful.
func toTemporal(ctx context.Context, err error, hopeful bool) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return fmt.Errorf("a worker was stopped, or lost the server (%w)", ctx.Err())
	}
	message := err.Error()
	message = strings.ToValidUTF8(message[:min(len(message), longestMessage)], "\uFFFD") // as protobuf demands
	switch {
	case isOutage(err):
		return temporal.NewApplicationError(message, "")
	case errors.Is(err, data.ErrInvalid) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission):
		return temporal.NewNonRetryableApplicationError(message, invalidType, nil)
	case hopeful && !errors.Is(err, task.ErrFault):
		return temporal.NewApplicationError(message, "")
	}
	return temporal.NewNonRetryableApplicationError(message, "", nil)
}

// ErrCancelled is the error of a job that was cancelled.
var ErrCancelled = errors.New("the job was cancelled")

// fromTemporal returns the error that a workflow ended with, as plain as it was at its source.
func fromTemporal(err error) error {
	if _, ended := errors.AsType[*temporal.WorkflowExecutionError](err); !ended {
		return outage(err)
	}
	if temporal.IsCanceledError(err) || temporal.IsTerminatedError(err) {
		return ErrCancelled
	}
	if temporal.IsTimeoutError(err) {
		return errors.New("a task lost its worker each time that it was tried; do the workers run out of memory?")
	}
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case !ok:
		return err
	case failure.Type() == invalidType:
		return data.Invalid("%s", failure.Message())
	case !failure.NonRetryable():
		return fmt.Errorf("%s (tried %d times)", failure.Message(), attempts)
	}
	return errors.New(failure.Message())
}
