// Package cli is the kernfit command: its flags and its printing. The learning is all in the library.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/task"
)

// The exit statuses, besides 0.
const (
	statusFailed      = 1
	statusInvalid     = 2
	statusInterrupted = 130
)

// grace is how long an interrupted command has to remove its unfinished files.
const grace = 700 * time.Millisecond

// draining is set by a command that bounds its own ending. A second signal then ends it at once.
var draining atomic.Bool

// Main runs the process's command line, and exits.
func Main() {
	postponeGC()
	ctx, stop := signal.NotifyContext(fitMachine(context.Background()), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		if draining.Load() {
			stop()
			return
		}
		time.Sleep(grace)
		os.Exit(statusInterrupted)
	})
	os.Exit(Run(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr))
}

// Run runs a command line, whose first word is the program's name, and returns its exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{args: commandLine(args), stdin: stdin, stdout: stdout, console: newConsole(stderr), place: here{}}
	root := a.rootCommand()
	root.SetArgs(a.args)
	command, err := guarded(func() (*cobra.Command, error) { return root.ExecuteContextC(ctx) })
	a.console.close()
	switch {
	case err == nil:
		return a.status
	case ctx.Err() != nil:
		a.console.say("interrupted")
		return statusInterrupted
	case !a.started && command != nil:
		a.console.say(fmt.Sprintf("%s\nRun '%s --help' for usage and examples.", strings.TrimSpace(err.Error()), command.CommandPath()))
		return statusInvalid
	}
	a.console.say(err.Error())
	if errors.Is(err, data.ErrInvalid) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return statusInvalid
	}
	return statusFailed
}

// guarded turns a panic in work into an error, since Go's own exit status for one would blame the input.
func guarded[T any](work func() (T, error)) (_ T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", task.ErrFault, cause, debug.Stack())
		}
	}()
	return work()
}

// await returns the result of work, or returns early when ctx ends. It serves
// reading, which nothing can interrupt while it waits on a pipe or a terminal.
func await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	return start(ctx, work)()
}

// start begins work in the background, and returns a function that is [await] for it.
func start[T any](ctx context.Context, work func() (T, error)) func() (T, error) {
	var (
		result T
		err    error
		done   = make(chan struct{})
	)
	go func() {
		defer close(done)
		result, err = guarded(work)
	}()
	return func() (none T, _ error) {
		select {
		case <-done:
			return result, err
		case <-ctx.Done():
			return none, ctx.Err()
		}
	}
}
