// Package atomicfile writes a file so that it holds either all of its old
// content or all of the new, whatever happens to the disk or the process.
package atomicfile

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write gives path the bytes that write produces, through a buffer. If write
// or the disk fails, the file is left as it was. A file that is replaced keeps
// its permissions, and a symbolic link keeps pointing to it. What cannot be
// replaced, such as a pipe, a device or standard output, is written directly.
func Write(path string, write func(io.Writer) error) error { return WriteAll(File{path, write}) }

// A File is a path with the function that produces its content.
type File struct {
	Path  string
	Write func(io.Writer) error
}

// WriteAll is [Write] for files that belong together. It replaces none until all are complete.
func WriteAll(files ...File) error {
	var drafts []*draft
	for _, f := range files {
		d, err := f.fill()
		if d != nil {
			defer d.discard()
			drafts = append(drafts, d)
		}
		if err != nil {
			return err
		}
	}
	for _, d := range drafts {
		if err := d.publish(); err != nil {
			return err
		}
	}
	return nil
}

// fill writes the content to a draft or, where the file cannot be replaced, to the file itself.
func (f File) fill() (*draft, error) {
	old, err := os.Stat(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return newDraft(f, nil)
	}
	if err != nil {
		return nil, err
	}
	if stream := standardStream(old); stream != nil {
		return nil, buffered(stream, f.Write)
	}
	// Opening also refuses a read-only file, which renaming would not.
	out, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	if !replaceable(f.Path, old) {
		return nil, errors.Join(buffered(out, f.Write), out.Close())
	}
	if err := out.Close(); err != nil {
		return nil, err
	}
	return newDraft(f, old)
}

// standardStream returns the output stream that goes to the file, or nil.
func standardStream(file fs.FileInfo) *os.File {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(file, info) {
			return stream
		}
	}
	return nil
}

func replaceable(path string, file fs.FileInfo) bool {
	return file.Mode().IsRegular() && filepath.Dir(path) != "/dev/fd" && standardStream(file) == nil
}

// Probe returns the error that [Write] would meet before it writes, and changes nothing.
func Probe(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil // a trial would end the input of whoever reads the pipe
	}
	trial := errors.New("only a trial")
	if err := Write(path, func(io.Writer) error { return trial }); !errors.Is(err, trial) {
		return err
	}
	return nil
}

// Replaced returns the first 64 KiB of the content that [Write] would replace. It is empty where nothing would be lost.
func Replaced(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !replaceable(path, info) {
		return "", nil //nolint:nilerr // there is no file, or else Write meets the error
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	head, err := io.ReadAll(io.LimitReader(f, 64<<10))
	return string(head), errors.Join(err, f.Close())
}

func buffered(w io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}
