package cluster

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gocloud.dev/blob"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/task"
)

// Files is [task.Files] for the URL of a file, a prefix or a pattern, whose files workers will read where they lie.
// A bucket is reached with the settings of the store, if that is in the same cloud. Many is as [task.IsMany].
func Files(ctx context.Context, url, store string) (files []task.File, many bool, err error) {
	home, err := parseLocation(store)
	if err != nil {
		return nil, false, err
	}
	l, err := parseOutside(url, home)
	if err != nil {
		return nil, false, err
	}
	if !l.local() {
		return objects(ctx, l)
	}
	files, err = task.Files(l.Path)
	for k := range files {
		files[k].Name = "file:///" + strings.TrimPrefix(filepath.ToSlash(files[k].Name), "/")
	}
	return files, task.IsMany(l.Path), err
}

func parseOutside(url string, store location) (location, error) {
	l, err := parseLocation(url)
	switch {
	case err != nil:
		return l, err
	case !task.IsURL(url):
		return l, data.Invalid("%s is not a URL, and a worker opens no bare path", url)
	case l.Settings != "":
		return l, data.Invalid("%s: the URL of data takes no settings; it has those of the store, or of the environment", l)
	case l.Scheme == store.Scheme:
		l.Settings = store.Settings
	}
	return l, nil
}

func objects(ctx context.Context, l location) (files []task.File, many bool, err error) {
	b, err := l.bucket(ctx)
	if err != nil {
		return nil, false, err
	}
	literal := l.Path
	if wild := strings.IndexAny(literal, `*?[\`); wild >= 0 {
		literal = literal[:wild]
	}
	var exact []task.File
	err = eachObject(ctx, b, literal, func(object *blob.ListObject) {
		f := task.File{Name: location{Scheme: l.Scheme, Bucket: l.Bucket, Path: object.Key}.String(), Size: object.Size, Stamp: stamp(object)}
		if object.Key == l.Path {
			exact = append(exact, f)
		} else if isShard(l.Path, object.Key) {
			files = append(files, f)
		}
	})
	switch {
	case err != nil:
		return nil, false, fmt.Errorf("%s: %w", l, err)
	case exact != nil:
		return exact, false, nil
	case files == nil:
		return nil, false, data.Invalid("%s names no file", l)
	}
	// By folder and then by name, as on a disk, where a/b comes before a.csv.
	slices.SortFunc(files, func(a, b task.File) int {
		return slices.Compare(strings.Split(a.Name, "/"), strings.Split(b.Name, "/"))
	})
	return files, true, nil
}

// isShard reports whether a key matches a pattern or lies under a match, and is neither a marker nor a folder's stand-in.
func isShard(pattern, key string) bool {
	if strings.HasSuffix(key, "/") {
		return false
	}
	for ; key != "." && key != "/" && key != pattern; key = path.Dir(key) {
		if task.IsMarker(key) {
			return false
		}
		if matches, _ := path.Match(pattern, key); matches { // a bad pattern names no file
			return true
		}
	}
	return key == pattern || pattern == ""
}

func stamp(object *blob.ListObject) string {
	return fmt.Sprintf("%d %x", object.ModTime.UnixNano(), object.MD5)
}

// openOutside is [task.Site.Outside].
func (w *worker) openOutside(ctx context.Context, f task.File, store location) (*os.File, error) {
	l, err := parseOutside(f.Name, store)
	if err != nil {
		return nil, err
	}
	if allowed := slices.ContainsFunc(w.data, func(root location) bool { return root.holds(l) }); !allowed && (l.local() || w.data != nil) {
		return nil, data.Invalid("this worker may not read %s; start the workers with --data and a folder or prefix that holds it", f.Name)
	}
	unchanged := func(now []task.File, err error) error {
		if err == nil && (now[0].Size != f.Size || now[0].Stamp != f.Stamp) {
			return data.Invalid("%s has changed since the job began", f.Name)
		}
		return err
	}
	if l.local() {
		if err := unchanged(task.Files(l.Path)); err != nil {
			return nil, err
		}
		return os.Open(l.Path)
	}
	b, err := l.bucket(ctx)
	if err != nil {
		return nil, err
	}
	return w.cache.open(fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, f, l.Settings))), func(w io.Writer) error {
		failure := outage(b.Download(ctx, l.Path, w, reading))
		now, _, err := objects(ctx, l)
		if err := unchanged(now, err); err != nil {
			return err
		}
		return failure
	})
}
