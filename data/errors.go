package data

import (
	"errors"
	"fmt"
)

// ErrInvalid matches, under [errors.Is], every error that the caller can cure
// by changing the input or the settings.
var ErrInvalid = errors.New("invalid input")

// Invalid formats an error, as [fmt.Errorf] does, that matches [ErrInvalid].
func Invalid(format string, args ...any) error {
	return invalidError{fmt.Errorf(format, args...)}
}

type invalidError struct{ error }

func (invalidError) Is(target error) bool { return target == ErrInvalid }
func (e invalidError) Unwrap() error      { return e.error }
