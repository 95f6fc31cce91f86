package serve

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/kernfit/kernfit/data"
)

// A refusal is an error with its own status.
type refusal struct {
	error
	status int
}

func refuse(status int, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), status}
}

// statusClientLeft is what nginx logs for a request that was given up. Only the metrics see it.
const statusClientLeft = 499

func (x *exchange) fail(err error) {
	var answer struct {
		Error string `json:"error"`
		Hint  string `json:"hint,omitempty"`
	}
	x.status, answer.Error = x.explain(err)
	switch {
	case x.status == http.StatusUnauthorized:
		x.w.Header().Set("WWW-Authenticate", "Bearer")
	case x.status == http.StatusServiceUnavailable:
		x.w.Header().Set("Retry-After", "1")
	case x.status == http.StatusBadRequest && strings.Contains(answer.Error, " --"):
		answer.Hint = "here, a flag such as --missing WORD is a parameter of the URL: ?missing=WORD"
	}
	_ = x.sendJSON(answer) // strings cannot fail
}

func (x *exchange) explain(err error) (status int, message string) {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.status, r.Error()
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is over the limit of %d bytes; send its rows in several parts", tooLarge.Limit)
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return http.StatusRequestTimeout, fmt.Sprintf("the request did not arrive within the limit of %v", x.options.Timeout)
	case errors.Is(err, context.DeadlineExceeded):
		return http.StatusServiceUnavailable, fmt.Sprintf("the request was not done within the limit of %v; send fewer rows at a time", x.options.Timeout)
	case errors.Is(err, context.Canceled):
		return statusClientLeft, "the request was given up"
	case errors.Is(err, data.ErrInvalid):
		return http.StatusBadRequest, err.Error()
	}
	x.options.Log.Printf("a request failed: %v", err)
	return http.StatusInternalServerError, "the server failed; its log says why"
}
