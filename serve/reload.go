package serve

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
)

// WatchInterval is how often [Handler.Watch] looks at the file. Looking, unlike
// events, also sees a change behind a symbolic link or on a network drive.
const WatchInterval = 250 * time.Millisecond

// A modelFile is the file that a handler's model comes from.
type modelFile struct {
	path  string
	plain bool // it was no pipe or device at first
	mutex sync.Mutex
	seen  fs.FileInfo // just before the latest try to load it; nil if it was absent
}

// Open is [New] for a model file, which [Handler.Watch] and [Handler.Reload] can load again.
func Open(ctx context.Context, path string, options Options) (*Handler, error) {
	seen, _ := os.Stat(path) // loading meets the same error
	m, err := kernfit.Load(path)
	if err != nil {
		return nil, err
	}
	options.Name = cmp.Or(options.Name, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	h, err := New(ctx, m, options)
	if err != nil {
		return nil, err
	}
	h.file = &modelFile{path: path, seen: seen, plain: seen != nil && seen.Mode().IsRegular()}
	return h, nil
}

// Reload swaps in the model of the file if that has changed, and reports
// whether it did. A bad file is an error once, and the old model stays.
func (h *Handler) Reload(ctx context.Context) (bool, error) {
	f := h.file
	if f == nil {
		return false, data.Invalid("the model did not come from a file")
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	now, _ := os.Stat(f.path) // loading meets the same error
	if unchanged(f.seen, now) {
		return false, nil
	}
	f.seen = now
	err := h.load(ctx, now)
	h.metrics.countReload(err)
	return err == nil, err
}

func (h *Handler) load(ctx context.Context, info fs.FileInfo) (err error) {
	defer func() { // a new model must not take the old one down
		if cause := recover(); cause != nil {
			err = data.Invalid("%s is damaged: %v", h.file.path, cause)
		}
	}()
	if info != nil && !info.Mode().IsRegular() { // opening a pipe may never return
		return errors.New(h.file.path + " is not a plain file")
	}
	m, err := kernfit.Load(h.file.path)
	if err != nil {
		return err
	}
	return h.Swap(ctx, m)
}

func unchanged(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}

// Watch reloads the model whenever its file changes, and logs the outcome, until
// ctx ends. It returns at once if the model did not come from a plain file.
func (h *Handler) Watch(ctx context.Context) {
	if h.file == nil || !h.file.plain {
		return
	}
	for ticks := time.Tick(WatchInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		swapped, err := h.Reload(ctx)
		if number := h.current.Load().number; swapped {
			h.options.Log.Printf("reloaded %s as version %d", h.file.path, number)
		} else if err != nil && ctx.Err() == nil {
			h.options.Log.Printf("keeping version %d: %v", number, err)
		}
	}
}
