package cluster

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/task"
)

// A cache keeps downloads in a folder, which workers may share, and drops those that were used longest ago.
type cache struct {
	folder string
	limit  int64
	// fetching keeps tasks that start together from each downloading what they share.
	fetching [256]sync.Mutex

	mutex sync.Mutex
	size  int64 // as last counted, with what this process has added since
}

// Only files that are named like these are ever removed, since the folder may hold others.
var (
	digestName = regexp.MustCompile(`^[0-9a-f]{64}$`)
	partName   = regexp.MustCompile(`^kernfit-\d+\.part$`)
)

func newCache(folder string, limit int64) *cache {
	return &cache{folder: folder, limit: limit, size: limit} // so that the first download has it counted
}

// open returns the file with a name of 64 hexadecimal digits, which fetch gives if it is not there.
func (c *cache) open(digest string, fetch func(io.Writer) error) (*os.File, error) {
	if !digestName.MatchString(digest) {
		return nil, data.Invalid("%s is not a SHA-256", digest)
	}
	lock := &c.fetching[digest[0]<<4^digest[1]]
	lock.Lock()
	defer lock.Unlock()
	path := filepath.Join(c.folder, digest)
	if f, err := os.Open(path); err == nil {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // or it is only dropped sooner
		return f, nil
	}
	part, size, err := c.fill(fetch)
	if err != nil {
		return nil, err
	}
	// Without Sync, a power cut could leave a wrong file under a name that is trusted.
	if err := errors.Join(part.Sync(), part.Close(), os.Rename(part.Name(), path)); err != nil {
		return nil, outage(errors.Join(err, os.RemoveAll(part.Name()), os.RemoveAll(path)))
	}
	defer c.grow(size) // an open file stays readable, even if it is larger than the limit
	f, err := os.Open(path)
	return f, outage(err)
}

// once returns what fetch gives, in a file that goes when it is closed.
func (c *cache) once(fetch func(io.Writer) error) (*os.File, error) {
	part, size, err := c.fill(fetch)
	if err == nil && os.Remove(part.Name()) != nil { // Windows removes no open file
		c.grow(size)
	}
	return part, err
}

// fill returns a new file, at its start.
func (c *cache) fill(fetch func(io.Writer) error) (part *os.File, size int64, err error) {
	if err := os.MkdirAll(c.folder, 0o700); err != nil {
		return nil, 0, outage(err)
	}
	if part, err = os.CreateTemp(c.folder, "kernfit-*.part"); err != nil {
		return nil, 0, outage(err)
	}
	if err = fetch(part); err == nil {
		size, _ = part.Seek(0, io.SeekCurrent) // the next call would fail too
		_, err = part.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, 0, errors.Join(err, part.Close(), os.Remove(part.Name()))
	}
	return part, size, nil
}

// grow counts new bytes. Past the limit it frees a tenth of the cache, so that the folder is seldom listed.
func (c *cache) grow(bytes int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.size += bytes; c.size <= c.limit {
		return
	}
	var files []fs.FileInfo
	entries, _ := os.ReadDir(c.folder) // the next download reports a folder that is gone
	c.size = 0
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && (digestName.MatchString(entry.Name()) || partName.MatchString(entry.Name()) && time.Since(info.ModTime()) > time.Hour) {
			files, c.size = append(files, info), c.size+info.Size()
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, info := range files {
		if c.size > c.limit-c.limit/10 && os.Remove(filepath.Join(c.folder, info.Name())) == nil {
			c.size -= info.Size()
		}
	}
}

var errWrongContent = errors.New("does not have the content that it is named after")

// verified makes write fail unless it produces the bytes that a key under [task.ByContent] is named after.
func verified(key string, write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		hash := sha256.New()
		if err := write(io.MultiWriter(w, hash)); err != nil {
			return err
		}
		if fmt.Sprintf("%s%x", task.ByContent, hash.Sum(nil)) != key {
			return outage(fmt.Errorf("%s %w", key, errWrongContent))
		}
		return nil
	}
}
