package task

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
)

// A File is an input that tasks read.
type File struct {
	// Name is what the user calls it.
	Name string
	// Key is its place in the store. Without one it lies outside, at the path or URL that is its Name.
	Key  string
	Size int64
	// Stamp changes when a file outside the store does, so that no result of its old content is taken up.
	Stamp string
}

// Open returns the file's content.
func (f File) Open(ctx context.Context) (*os.File, error) {
	if f.Key != "" {
		return Open(ctx, f.Key)
	}
	if outside := siteOf(ctx).Outside; outside != nil {
		return outside(ctx, f)
	}
	file, err := os.Open(f.Name)
	if err != nil {
		return nil, data.Invalid("%w", err)
	}
	return file, nil
}

// IsMany reports whether a path names a folder, or else is a pattern such as part-*.csv.
func IsMany(path string) bool {
	if info, err := os.Stat(path); err == nil {
		return info.IsDir()
	}
	return strings.ContainsAny(path, "*?[")
}

// IsURL reports whether a name starts as s3://, gs:// and file:// do. Only a cluster reads such files.
func IsURL(name string) bool {
	scheme, _, found := strings.Cut(name, "://")
	return found && !strings.ContainsAny(scheme, `/\`)
}

// IsMarker reports whether a file's name starts with . or _, as do the checksums and markers that lie among shards.
func IsMarker(name string) bool {
	return strings.ContainsAny(path.Base(filepath.ToSlash(name))[:1], "._")
}

// Files lists the file at a path, the files anywhere under a folder, or those
// that match a pattern, by name. Of many it leaves out the markers.
func Files(path string) (files []File, err error) {
	roots := []string{path}
	if _, missing := os.Stat(path); missing != nil && IsMany(path) {
		if roots, err = filepath.Glob(path); err != nil {
			return nil, data.Invalid("%s: %w", path, err)
		}
		roots = slices.DeleteFunc(roots, IsMarker)
	}
	for _, root := range roots {
		if files, err = appendFiles(files, root); err != nil {
			return nil, data.Invalid("%w", err)
		}
	}
	if len(files) == 0 {
		return nil, data.Invalid("%s names no file", path)
	}
	return files, nil
}

// appendFiles follows symbolic links. The system refuses a path through too many, which ends a loop.
func appendFiles(files []File, path string) ([]File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return append(files, File{Name: path, Size: info.Size(), Stamp: fmt.Sprint(info.ModTime().UnixNano())}), nil
	}
	entries, err := os.ReadDir(path)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return IsMarker(e.Name()) })
	for k := 0; k < len(entries) && err == nil; k++ {
		files, err = appendFiles(files, filepath.Join(path, entries[k].Name()))
	}
	return files, err
}
