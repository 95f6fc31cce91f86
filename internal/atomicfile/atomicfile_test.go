package atomicfile_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/internal/atomicfile"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func holds(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %.20q (%v), want %q", path, got, err, want)
	}
}

func needsUnix(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix's links, modes and devices")
	}
}

func ExampleWrite() {
	err := atomicfile.Write(os.DevNull, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, "all or nothing")
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
}

func TestTheOldFileStaysWholeDuringAndAfterAFailedWrite(t *testing.T) {
	dir := t.TempDir()
	path, full := filepath.Join(dir, "f"), errors.New("disk full")
	must(t, atomicfile.Write(path, text("old")))
	err := atomicfile.Write(path, func(w io.Writer) error {
		must(t, text(strings.Repeat("new", 1<<16))(w))
		holds(t, path, "old")
		return full
	})
	holds(t, path, "old")
	if left, _ := os.ReadDir(dir); !errors.Is(err, full) || len(left) != 1 {
		t.Errorf("got %v, and the files %v", err, left)
	}
}

func TestFilesThatBelongTogetherAreReplacedTogether(t *testing.T) {
	first, second, full := filepath.Join(t.TempDir(), "a"), filepath.Join(t.TempDir(), "b"), errors.New("disk full")
	must(t, atomicfile.WriteAll(atomicfile.File{Path: first, Write: text("old")}, atomicfile.File{Path: second, Write: text("pair")}))
	err := atomicfile.WriteAll(atomicfile.File{Path: first, Write: text("new")}, atomicfile.File{Path: second, Write: func(io.Writer) error { return full }})
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
	holds(t, first, "old")
	holds(t, second, "pair")
}

func TestAnErrorNamesTheFileThatWasAskedFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent", "f")
	if err := atomicfile.Write(path, text("")); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
	if err := atomicfile.Write(t.TempDir(), text("")); err == nil {
		t.Error("a folder was replaced")
	}
}

func TestLinksAndPermissionsAreKept(t *testing.T) {
	needsUnix(t)
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	must(t, os.Symlink("file", link))
	must(t, atomicfile.Write(link, text("first")))
	holds(t, file, "first")
	must(t, os.Chmod(file, 0o660))
	must(t, atomicfile.Write(link, text("second")))
	holds(t, file, "second")
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o660 {
		t.Errorf("got %v, %v", info.Mode(), err)
	}
}

func TestAPipeIsWrittenDirectly(t *testing.T) {
	needsUnix(t)
	r, w, err := os.Pipe()
	must(t, err)
	must(t, atomicfile.Write(fmt.Sprintf("/dev/fd/%d", w.Fd()), text("piped")))
	must(t, w.Close())
	if got, _ := io.ReadAll(r); string(got) != "piped" {
		t.Errorf("got %q", got)
	}
}

func TestRedirectedStandardOutputIsContinued(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	out, err := os.Create(path)
	must(t, err)
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = out
	must(t, errors.Join(text("a")(out), atomicfile.Write(path, text("b")), text("c")(out), out.Close()))
	holds(t, path, "abc")
}
