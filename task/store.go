package task

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/atomicfile"
)

// A Store holds the values of one job under keys, which are paths with slashes. Nothing in it ever changes.
// A key that starts with [ByContent] goes on with the SHA-256 of its bytes, and so may be cached across jobs.
type Store interface {
	Has(ctx context.Context, key string) (bool, error)
	// Open returns the value as a file on this machine.
	Open(ctx context.Context, key string) (*os.File, error)
	// Write stores all that write produces, or nothing if it fails.
	Write(ctx context.Context, key string, write func(io.Writer) error) error
}

// A Folder is a [Store] in a folder of this machine, which is made when it is first written to.
type Folder string

func (f Folder) path(key string) string { return filepath.Join(string(f), filepath.FromSlash(key)) }

// Has implements [Store].
func (f Folder) Has(_ context.Context, key string) (bool, error) {
	_, err := os.Stat(f.path(key))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Open implements [Store].
func (f Folder) Open(_ context.Context, key string) (*os.File, error) { return os.Open(f.path(key)) }

// Write implements [Store]. Only the user can read the folder, since it holds their rows.
func (f Folder) Write(_ context.Context, key string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(f.path(key)), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(f.path(key), write)
}

// nowhere is the store of a context that has no site.
type nowhere struct{}

func errNoSite() error {
	return data.Invalid("divided work needs a store; attach a task.Site to the context")
}

func (nowhere) Has(context.Context, string) (bool, error)                  { return false, errNoSite() }
func (nowhere) Open(context.Context, string) (*os.File, error)             { return nil, errNoSite() }
func (nowhere) Write(context.Context, string, func(io.Writer) error) error { return errNoSite() }
