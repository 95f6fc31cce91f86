package cli

import (
	"context"
	"io"
	"os"

	"github.com/kernfit/kernfit/task"
)

// A place is where the paths of a command lead: to this machine's files, or to those of a cluster's job.
type place interface {
	// list returns the files of an input, and whether they are shards however few. It returns none for a stream.
	list(path string) (files []task.File, many bool, err error)
	// open returns the content of a single input, or nil if the path itself is to be read.
	open(ctx context.Context, path string) (*os.File, error)
	// write replaces an output only if write succeeds.
	write(ctx context.Context, path string, write func(io.Writer) error) error
}

// here is this machine.
type here struct{}

func (here) list(path string) ([]task.File, bool, error) {
	many := path != standardStream && task.IsMany(path)
	info, _ := os.Stat(path) // reading reports a file that is not there
	if !many && (path == standardStream || info == nil || !info.Mode().IsRegular()) {
		return nil, false, nil
	}
	files, err := task.Files(path)
	return files, many, err
}

func (here) open(context.Context, string) (*os.File, error) {
	return nil, nil //nolint:nilnil // the reader opens the path
}

func (here) write(ctx context.Context, path string, write func(io.Writer) error) error {
	return writeFile(ctx, path, write)
}
