package cluster

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/atomicfile"
	"github.com/kernfit/kernfit/task"
)

// A shelf is the part of a store that is one job's.
type shelf interface {
	task.Store
	// create readies it for writing, and may be repeated.
	create() error
	// stream reads a value without keeping a copy.
	stream(ctx context.Context, key string) (io.ReadCloser, error)
	// clear removes the outcome, the scratch data, or both.
	clear(ctx context.Context, which parts) error
}

type parts int

const (
	outcome parts = 1 << iota
	scratch
)

// outcomePrefix starts the keys that outlive their job. It has no slash, and so reads the same in a folder's file names.
const outcomePrefix = "outcome-"

func (p parts) include(key string) bool {
	if strings.HasPrefix(key, outcomePrefix) {
		return p&outcome != 0
	}
	return p&scratch != 0
}

const idPrefix = "kernfit-"

var jobID = regexp.MustCompile(`^` + idPrefix + `[0-9a-f]{12}$`)

// openShelf takes only a true job's ID, so that nothing else in the store is ever written or removed. The cache may be nil if Open is not used.
func openShelf(ctx context.Context, store location, id string, c *cache) (shelf, error) {
	if !jobID.MatchString(id) {
		return nil, data.Invalid("%s is not the ID of a job", id)
	}
	if store.local() {
		return folder(filepath.Join(store.Path, id)), nil
	}
	b, err := store.bucket(ctx)
	return prefix{b, path.Join(store.Path, id) + "/", c}, err
}

// A folder is a shelf that all machines mount. Its files are read where they lie.
// It is flat, and only its client makes it, so its permissions are set once and a late write cannot bring it back.
type folder string

func (f folder) path(key string) string {
	return filepath.Join(string(f), strings.NewReplacer("/", "-", `\`, "-").Replace(key))
}

// create shuts out everyone else, but for the group of a store that is set up for one: with the setgid bit.
func (f folder) create() error {
	root := filepath.Dir(string(f))
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err
	}
	if err := os.Mkdir(string(f), 0o700); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	info, err := os.Stat(root)
	if err != nil || info.Mode()&fs.ModeSetgid == 0 {
		return err
	}
	return os.Chmod(string(f), 0o700|info.Mode()&(0o070|fs.ModeSetgid))
}

func (f folder) Has(_ context.Context, key string) (bool, error) {
	// An NFS client remembers that a name is missing until it checks the folder again, as it does on opening it.
	if dir, err := os.Open(string(f)); err == nil {
		_ = dir.Close() // it was not even read
	}
	_, err := os.Stat(f.path(key))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, outage(err)
}

func (f folder) Open(_ context.Context, key string) (*os.File, error) {
	file, err := os.Open(f.path(key))
	return file, outage(err)
}

func (f folder) stream(ctx context.Context, key string) (io.ReadCloser, error) {
	return f.Open(ctx, key)
}

func (f folder) Write(ctx context.Context, key string, write func(io.Writer) error) error {
	var own error
	err := atomicfile.Write(f.path(key), func(w io.Writer) error {
		if own = write(storeWriter{ctx, w}); own == nil {
			own = ctx.Err()
		}
		return own
	})
	if own != nil {
		return own
	}
	return outage(err)
}

func (f folder) clear(_ context.Context, which parts) error {
	if which == outcome|scratch {
		return os.RemoveAll(string(f))
	}
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		if err == nil && which.include(entry.Name()) {
			err = os.RemoveAll(f.path(entry.Name()))
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// A storeWriter stops when its context ends, and marks its errors as the store's.
type storeWriter struct {
	ctx context.Context
	w   io.Writer
}

func (s storeWriter) Write(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := s.w.Write(p)
	return n, outage(err)
}
