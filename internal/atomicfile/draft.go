package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// A draft is the new content of a file, in the same folder. Where the system
// allows, it has no name until it is published, so that a kill leaves nothing behind.
type draft struct {
	file              *os.File
	named             bool
	temporary, target string
	path              string // as it was given, for messages
}

// newDraft creates and fills a draft. old is nil where the file does not exist.
func newDraft(f File, old fs.FileInfo) (*draft, error) {
	d := &draft{path: f.Path, target: followLinks(f.Path)}
	dir, _ := filepath.Split(d.target)
	d.temporary = fmt.Sprintf("%s.kernfit-%016x.tmp", dir, rand.Uint64())
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = 0o600 // private until it has the old file's owner
	}
	var err error
	if d.file, err = createUnnamed(dir+".", d.path, mode); err != nil {
		if d.file, err = os.OpenFile(d.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err != nil {
			return nil, d.explain(err)
		}
		d.named = true
	}
	// It waits for the disk only where a power cut could cost an older file.
	if err = buffered(d.file, f.Write); err == nil && old != nil {
		keepOwner(d.file, old)
		_ = d.file.Chmod(old.Mode().Perm()) // some file systems have no permissions
		err = d.file.Sync()
	}
	return d, d.explain(err)
}

// publish puts the draft in the place of the file.
func (d *draft) publish() error {
	if !d.named {
		if err := link(d.file, d.temporary); err != nil {
			return &fs.PathError{Op: "write", Path: d.path, Err: err}
		}
		d.named = true
	}
	if err := d.file.Close(); err != nil {
		return d.explain(err)
	}
	err := os.Rename(d.temporary, d.target)
	d.named = err != nil
	return err
}

// discard removes what is left of the draft. Any error that led here is the one to report.
func (d *draft) discard() {
	_ = d.file.Close()
	if d.named {
		_ = os.Remove(d.temporary)
	}
}

// explain makes an error name the file that was asked for.
func (d *draft) explain(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == d.temporary {
		failed.Path = d.path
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
