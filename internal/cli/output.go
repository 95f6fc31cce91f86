package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/atomicfile"
	"github.com/kernfit/kernfit/internal/lines"
	"github.com/kernfit/kernfit/task"
)

// checkPaths refuses, before any long work, inputs that cannot be read and an
// output that cannot be written or is one of them. Empty paths are flags that were left out.
func (a *app) checkPaths(output string, inputs ...string) error {
	if a.isReplay() {
		return nil
	}
	if k := slices.Index(inputs, standardStream); k >= 0 && slices.Contains(inputs[k+1:], standardStream) {
		return data.Invalid("only one input can be standard input")
	}
	existing, _ := os.Stat(output) // nil for a new file; the probe meets any other error again
	for _, input := range inputs {
		if input != standardStream && input != "" && task.IsMany(input) {
			if err := checkShards(input, existing); err != nil {
				return err
			}
			continue
		}
		info, err := a.stat(input)
		switch {
		case err != nil:
			return data.Invalid("cannot read %s: %w", input, cause(err))
		case output != standardStream && os.SameFile(existing, info) && info.Mode().IsRegular():
			return data.Invalid("the output %s is also an input; choose another name, so that it is not overwritten", output)
		}
	}
	if toStdout(output) {
		return nil
	}
	if err := atomicfile.Probe(output); err != nil {
		return data.Invalid("cannot write %s: %w", output, cause(err))
	}
	return nil
}

// checkShards refuses a folder or a pattern that names no file, or the output.
func checkShards(input string, output os.FileInfo) error {
	files, err := task.Files(input)
	for _, f := range files {
		if info, err := os.Stat(f.Name); err == nil && os.SameFile(output, info) {
			return data.Invalid("the output %s is also one of the shards; choose another name, so that it is not overwritten", f.Name)
		}
	}
	return err
}

// stat returns nil for an input that is no file.
func (a *app) stat(input string) (info os.FileInfo, err error) {
	if file, ok := a.stdin.(*os.File); ok && input == standardStream {
		return file.Stat()
	}
	if input != "" && input != standardStream {
		info, err = os.Stat(input)
	}
	return info, err
}

// cause strips the system call and the path from the error of a file.
func cause(err error) error {
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		return failed.Err
	}
	return err
}

// toStdout reports whether an output flag leaves the result on standard output.
func toStdout(path string) bool { return path == "" || path == standardStream }

// writeFile replaces the file at path only if write succeeds and is not interrupted.
func writeFile(ctx context.Context, path string, write func(io.Writer) error) error {
	return atomicfile.WriteAll(outputFile(ctx, path, write))
}

// outputFile is a file whose writing fails once ctx has ended.
func outputFile(ctx context.Context, path string, write func(io.Writer) error) atomicfile.File {
	return atomicfile.File{Path: path, Write: func(w io.Writer) error {
		if err := write(lines.Until(ctx, w)); err != nil {
			return err
		}
		return ctx.Err()
	}}
}
