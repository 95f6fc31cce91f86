// Package atomicfile writes a file so that it holds either all of its old
// content or all of the new, whatever happens to the disk or the process.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Write gives path the bytes that write produces, through a buffer. If write
// or the disk fails, the file is left as it was. A file that is replaced keeps
// its permissions, and a symbolic link keeps pointing to it. What cannot be
// replaced, such as a pipe, a device or standard output, is written directly.
func Write(path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return replace(path, nil, write)
	}
	if err != nil {
		return err
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(old, info) {
			return buffered(stream, write)
		}
	}
	// Opening also refuses a read-only file, which renaming would not.
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	if !old.Mode().IsRegular() || filepath.Dir(path) == "/dev/fd" {
		return errors.Join(buffered(f, write), f.Close())
	}
	if err := f.Close(); err != nil {
		return err
	}
	return replace(path, old, write)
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

func buffered(w io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// replace fills a new file beside path and renames it. old is nil where path does not exist.
func replace(path string, old fs.FileInfo, write func(io.Writer) error) error {
	target := followLinks(path)
	dir, _ := filepath.Split(target)
	temporary := fmt.Sprintf("%s.kernfit-%016x.tmp", dir, rand.Uint64())
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = 0o600 // private until it has the old file's owner
	}
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil {
		if err = fill(f, old, write); err == nil {
			err = os.Rename(temporary, target)
		}
		if err != nil {
			_ = os.Remove(temporary) // the first error is the one to report
		}
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == temporary {
		failed.Path = path
	}
	return err
}

// fill writes and closes f. It waits for the disk only where a power cut could cost an older file.
func fill(f *os.File, old fs.FileInfo, write func(io.Writer) error) error {
	err := buffered(f, write)
	if err == nil && old != nil {
		keepOwner(f, old)
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions
		err = f.Sync()
	}
	if closing := f.Close(); err == nil {
		return closing
	}
	return err
}

// followLinks returns the name that path leads to, which need not exist.
func followLinks(path string) string {
	const maxLinks = 255 // os.Stat has already refused a loop
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.Split(path) // Join would fold "link/.." without looking at the link
			target = dir + target
		}
		path = target
	}
	return path
}
