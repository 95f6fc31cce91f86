package cluster

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/s3test"
	"github.com/kernfit/kernfit/task"
)

func TestMain(m *testing.M) {
	s3test.Isolate()
	m.Run()
}

const someID = "kernfit-0123456789ab"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writing(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

func contentOf(f *os.File, err error) string {
	defer func() { _ = f.Close() }()
	return string(must(io.ReadAll(must(f, err))))
}

func digest(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func TestShelves(t *testing.T) {
	for name, store := range map[string]string{"folder": t.TempDir(), "s3": s3test.New(t, nil).URL("some/prefix")} {
		t.Run(name, func(t *testing.T) {
			ctx := t.Context()
			s := must(openShelf(ctx, must(parseLocation(store)), someID, newCache(t.TempDir(), DefaultCacheSize)))
			check(t, s.create())
			large := strings.Repeat("several parts of an upload ", 700_000)
			key, kept := task.ByContent+digest(large), outcomePrefix+"model"
			for key, content := range map[string]string{key: large, kept: "small", "results/a/0": ""} {
				check(t, s.Write(ctx, key, writing(content)))
				if contentOf(s.Open(ctx, key)) != content {
					t.Errorf("%s came back changed", key)
				}
			}

			broken := errors.New("broken")
			for _, content := range []string{"half", large} {
				err := s.Write(ctx, "partial", func(w io.Writer) error { return errors.Join(writing(content)(w), broken) })
				if !errors.Is(err, broken) || isOutage(err) || must(s.Has(ctx, "partial")) {
					t.Errorf("a failed write gave %v, or left something", err)
				}
			}
			stopped, stop := context.WithCancel(ctx)
			if s.Write(stopped, "partial", func(w io.Writer) error { defer stop(); return writing("half")(w) }) == nil || must(s.Has(ctx, "partial")) {
				t.Error("a cancelled write succeeded, or left something")
			}

			check(t, s.clear(ctx, scratch))
			if must(s.Has(ctx, key)) || !must(s.Has(ctx, kept)) {
				t.Error("clearing scratch data should leave the outcome, and only that")
			}
			check(t, s.clear(ctx, scratch|outcome))
			if must(s.Has(ctx, kept)) {
				t.Error("the outcome is still there")
			}
		})
	}
}

func TestAShelfIsOnlyEverAJobs(t *testing.T) {
	for _, id := range []string{"", "..", "photos", someID + "/.."} {
		if _, err := openShelf(t.Context(), location{Path: t.TempDir()}, id, nil); !errors.Is(err, data.ErrInvalid) {
			t.Errorf("%q: got %v", id, err)
		}
	}
}

func TestAFolderIsPrivateUnlessItsStoreIsAGroups(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	for store, want := range map[fs.FileMode]fs.FileMode{0o777: 0o700, 0o775 | fs.ModeSetgid: 0o770} {
		root := t.TempDir()
		check(t, os.Chmod(root, store))
		f := filepath.Join(root, someID)
		check(t, folder(f).create())
		if got := must(os.Stat(f)).Mode().Perm(); got != want {
			t.Errorf("in a store of %v, a job's folder has %v, want %v", store, got, want)
		}
	}
}

func TestDamagedContentIsNeitherUsedNorCached(t *testing.T) {
	s3, cached := s3test.New(t, nil), t.TempDir()
	key := task.ByContent + digest("right")
	s3.Put(someID+"/"+key, "wrong")
	s := must(openShelf(t.Context(), must(parseLocation(s3.URL(""))), someID, newCache(cached, DefaultCacheSize)))
	if _, err := s.Open(t.Context(), key); !errors.Is(err, errWrongContent) || len(must(os.ReadDir(cached))) > 0 {
		t.Errorf("got %v, or a file in the cache", err)
	}
}

func TestTheCacheDropsWhatWasUsedLongestAgoAndNothingElse(t *testing.T) {
	c, fetched := newCache(t.TempDir(), 250), ""
	foreign := filepath.Join(c.folder, "notes.txt")
	check(t, os.WriteFile(foreign, bytes.Repeat([]byte{'x'}, 1000), 0o600))
	for k, name := range strings.Split("abacab", "") {
		content := strings.Repeat(name, 100)
		if contentOf(c.open(digest(name), func(w io.Writer) error { fetched += name; return writing(content)(w) })) != content {
			t.Errorf("%s came back changed", name)
		}
		// File times are too coarse to order the steps by themselves.
		path := filepath.Join(c.folder, digest(name))
		check(t, os.Chtimes(path, time.Time{}, must(os.Stat(path)).ModTime().Add(time.Duration(k-10)*time.Minute)))
	}
	if _, err := os.Stat(foreign); fetched != "abcb" || err != nil {
		t.Errorf("fetched %s, want abcb; the user's file: %v", fetched, err)
	}
}

func TestABucketListsAsAFolderDoes(t *testing.T) {
	s3, root := s3test.New(t, nil), t.TempDir()
	for _, key := range []string{"d/a.csv", "d/a/1.csv", "d/b 1.csv", "d/year=2020/p.csv", "d/_SUCCESS", "d/.a.crc", "d/_tmp/x.csv", "dd/c.csv"} {
		s3.Put(key, key)
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(root, key)), 0o700))
		check(t, os.WriteFile(filepath.Join(root, key), []byte(key), 0o600))
	}
	list := func(base, name string) (names []string) {
		files, many, err := Files(t.Context(), base+"/"+name, s3.URL("scratch"))
		for _, f := range files {
			names = append(names, fmt.Sprint(strings.TrimPrefix(f.Name, base), f.Size, many))
		}
		return append(names, fmt.Sprint(errors.Is(err, data.ErrInvalid)))
	}
	for _, name := range []string{"", "d", "d/", "d/a.csv", "d/a", "d/*.csv", "d/*", "d*/?.csv", "d/year=*", "d/_tmp", "d/_SUCCESS", "none", "d/[a"} {
		got, want := list("s3://bucket", name), list("file:///"+strings.TrimPrefix(filepath.ToSlash(root), "/"), name)
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestFilesOutsideAreOpenedOnlyIfAllowedAndUnchanged(t *testing.T) {
	s3, root := s3test.New(t, nil), t.TempDir()
	store := must(parseLocation(s3.URL("scratch")))
	path := filepath.Join(root, "a.csv")
	check(t, os.WriteFile(path, []byte("rows"), 0o600))
	s3.Put("a.csv", "rows")
	find := func(url string) task.File {
		files, _, err := Files(t.Context(), url, s3.URL("scratch"))
		return must(files, err)[0]
	}
	local, remote := find("file:///"+filepath.ToSlash(path)), find("s3://bucket/a.csv")
	open := func(f task.File, allowed ...string) (*os.File, error) {
		return must(new(Cluster).newWorker(t.Context(), Worker{Data: allowed, Cache: t.TempDir()})).openOutside(t.Context(), f, store)
	}
	refused := func(why string, f task.File, allowed ...string) {
		t.Helper()
		if _, err := open(f, allowed...); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), why) {
			t.Errorf("%s under %v: got %v, want %q", f.Name, allowed, err, why)
		}
	}
	if contentOf(open(local, root)) != "rows" || contentOf(open(remote)) != "rows" || contentOf(open(remote, "s3://bucket")) != "rows" {
		t.Error("a file came back changed")
	}
	refused("may not read", local)
	refused("may not read", local, root[:len(root)-1])
	refused("may not read", task.File{Name: local.Name + "/../../b.csv"}, root)
	refused("may not read", remote, root, "s3://bucket/a")
	refused("no bare path", task.File{Name: path}, root)
	check(t, os.WriteFile(path, []byte("more rows"), 0o600))
	s3.Put("a.csv", "news")
	refused("has changed", local, root)
	refused("has changed", remote)
}

func FuzzLocationsHoldNoCredentials(f *testing.F) {
	for _, seed := range []string{"s3://b/p?region=r&endpoint=http://h:1", "s3://u:p@b", "gs://b/a?b/c?access_id=x", "file:///a/b", "s3://b?endpoint=http%3A//u%40h", "a/b", "s3?a=://"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if l, err := parseLocation(text); err == nil && (strings.Contains(l.Bucket+l.Settings, "@") || l.local() && l.Settings != "") {
			t.Errorf("%q gave %#v", text, l)
		}
	})
}
