package cli

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/task"
)

// An Input is what a path of a command line stood for on the machine where it was given.
type Input struct {
	Path  string
	Files []task.File
	// Many says that the files are shards, however few.
	Many bool
}

// Replay runs the Args of an [Order] under a context that has a [task.Site]. No path in
// them is opened: it reads only the inputs, and gives its output file to save.
// Each notice goes once to the context.
func Replay(ctx context.Context, args []string, inputs []Input, stdout io.Writer, save func(write func(io.Writer) error) error) error {
	if len(args) == 0 || !slices.Contains([]string{"fit", "cv", "predict"}, args[0]) {
		return data.Invalid("only fit, cv and predict run on a cluster")
	}
	a := &app{stdin: strings.NewReader(""), stdout: stdout, console: newConsole(io.Discard), place: elsewhere{inputs, save}}
	root := a.rootCommand()
	root.SetArgs(args)
	return root.ExecuteContext(job.WithNotices(ctx, func(message string) {
		if a.console.record(message) {
			job.Notice(ctx, "%s", message)
		}
	}))
}

// replayed is [app.configure] within a worker, whose threads are not a job's to set, nor its memory to exceed.
func (a *app) replayed(ctx context.Context) (context.Context, error) {
	if a.memory == "" {
		return ctx, nil
	}
	bytes, err := ParseSize("--memory", a.memory)
	return job.WithMemory(ctx, min(bytes, job.Memory(ctx))), err
}

// elsewhere is the [place] of a command that was given on another machine.
type elsewhere struct {
	inputs []Input
	save   func(write func(io.Writer) error) error
}

func (a *app) isReplay() bool {
	_, is := a.place.(elsewhere)
	return is
}

func (e elsewhere) list(path string) ([]task.File, bool, error) {
	k := slices.IndexFunc(e.inputs, func(in Input) bool { return in.Path == path && len(in.Files) > 0 })
	if k < 0 {
		return nil, false, data.Invalid("%s is not an input of this job", path)
	}
	return e.inputs[k].Files, e.inputs[k].Many, nil
}

func (e elsewhere) open(ctx context.Context, path string) (*os.File, error) {
	files, many, err := e.list(path)
	if err != nil {
		return nil, err
	}
	if many {
		return nil, data.Invalid("%s must be one file", path)
	}
	return files[0].Open(ctx)
}

func (e elsewhere) write(_ context.Context, _ string, write func(io.Writer) error) error {
	return e.save(write)
}
