package task

import (
	"errors"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// A Failure is the error of a fit in a form that a result can hold.
type Failure struct {
	Message string
	Invalid bool
	Stalled *model.ConvergenceError
}

// FailureOf returns nil for nil.
func FailureOf(err error) *Failure {
	if err == nil {
		return nil
	}
	stalled, _ := errors.AsType[*model.ConvergenceError](err)
	return &Failure{err.Error(), errors.Is(err, data.ErrInvalid), stalled}
}

// Err returns an error that reads and matches as the original did, or nil for a nil Failure.
func (f *Failure) Err() error {
	switch {
	case f == nil:
		return nil
	case f.Stalled != nil:
		return relayed{f.Message, f.Stalled}
	case f.Invalid:
		return data.Invalid("%s", f.Message)
	}
	return errors.New(f.Message)
}

type relayed struct {
	message string
	cause   error
}

func (e relayed) Error() string { return e.message }
func (e relayed) Unwrap() error { return e.cause }
