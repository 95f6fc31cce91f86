package task_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/task"
)

// scripted is a work that does what its test has put under its name.
type scripted struct{ Name string }

var scripts sync.Map

func (s scripted) Do(ctx context.Context, k int) (int, error) {
	script, _ := scripts.Load(s.Name)
	return k * k, script.(func(context.Context, int) error)(ctx, k)
}

func init() { task.Register[scripted]() }

func script(t *testing.T, do func(ctx context.Context, k int) error) scripted {
	scripts.Store(t.Name(), do)
	return scripted{t.Name()}
}

// oneByOne attaches a site with room for one task at a time.
func oneByOne(t *testing.T, s task.Site) context.Context {
	return s.Attach(job.WithMemory(t.Context(), 1))
}

func collect(ctx context.Context, w scripted, count int) (results []int, err error) {
	err = task.Each(ctx, "testing", w, count, func(_, result int) error {
		results = append(results, result)
		return nil
	})
	return results, err
}

func TestASecondRunDoesOnlyWhatTheFirstHadNotFinished(t *testing.T) {
	var ran []int
	broken := errors.New("broken")
	w := script(t, func(ctx context.Context, k int) error {
		job.Notice(ctx, "task %d", k)
		if ran = append(ran, k); len(ran) == 3 {
			return broken
		}
		return nil
	})
	ctx := oneByOne(t, task.Site{Store: task.Folder(t.TempDir())})
	if _, err := collect(ctx, w, 5); !errors.Is(err, broken) {
		t.Fatalf("got %v", err)
	}
	var notices []string
	results, err := collect(job.WithNotices(ctx, func(message string) { notices = append(notices, message) }), w, 5)
	if err != nil || !slices.Equal(results, []int{0, 1, 4, 9, 16}) || !slices.Equal(ran, []int{0, 1, 2, 2, 3, 4}) {
		t.Errorf("got %v and %v, from the tasks %v", results, err, ran)
	}
	if want := []string{"task 0", "task 1", "task 2", "task 3", "task 4"}; !slices.Equal(notices, want) {
		t.Errorf("the notices are %q", notices)
	}
}

func TestATaskThatIsInterruptedLeavesNoResult(t *testing.T) {
	site, runs := task.Site{Store: task.Folder(t.TempDir())}, 0
	ctx, interrupt := context.WithCancel(oneByOne(t, site))
	w := script(t, func(context.Context, int) error { runs++; interrupt(); return nil })
	if _, err := collect(ctx, w, 1); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if _, err := collect(oneByOne(t, site), w, 1); err != nil || runs != 2 {
		t.Errorf("got %v after %d runs", err, runs)
	}
}

func TestVersionsShareNoWork(t *testing.T) {
	store, runs := task.Folder(t.TempDir()), 0
	w := script(t, func(context.Context, int) error { runs++; return nil })
	older, newer := task.Site{Store: store, Version: "v1"}, task.Site{Store: store, Version: "v2"}
	for _, site := range []task.Site{older, newer, older} {
		if _, err := collect(oneByOne(t, site), w, 1); err != nil {
			t.Fatal(err)
		}
	}
	b, _ := task.Prepare(oneByOne(t, older), "testing", w, 1)
	if err := newer.Do(t.Context(), b, 0); runs != 2 || !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "v1") {
		t.Errorf("got %v after %d runs", err, runs)
	}
}

func TestAPanicIsAFault(t *testing.T) {
	w := script(t, func(context.Context, int) error { panic("oops") })
	if _, err := collect(oneByOne(t, task.Site{Store: task.Folder(t.TempDir())}), w, 2); !errors.Is(err, task.ErrFault) {
		t.Errorf("got %v", err)
	}
}

func TestWorkWithoutASiteSaysSo(t *testing.T) {
	if _, err := collect(t.Context(), scripted{}, 1); !errors.Is(err, data.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}

func TestAFailureMatchesAsItsErrorDid(t *testing.T) {
	stalled := &model.ConvergenceError{Reason: "slow"}
	for _, original := range []error{data.Invalid("bad"), stalled, errors.New("other")} {
		err := task.FailureOf(original).Err()
		if err.Error() != original.Error() || errors.Is(err, data.ErrInvalid) != errors.Is(original, data.ErrInvalid) || errors.Is(err, stalled) != errors.Is(original, stalled) {
			t.Errorf("%v became %v", original, err)
		}
	}
	if err := task.FailureOf(nil).Err(); err != nil {
		t.Errorf("nil became %v", err)
	}
}

func TestFilesAreListedInOrderWithoutMarkers(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"b.csv", "a.csv", "_SUCCESS", ".a.csv.crc", "c/d.csv", "_temporary/e.csv", "f.txt"} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, nil, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	for pattern, want := range map[string]string{"": "a.csv b.csv d.csv f.txt", "*.csv*": "a.csv b.csv", "*/*.csv": "e.csv d.csv", "_SUCCESS": "_SUCCESS", "*.xlsx": ""} {
		files, err := task.Files(filepath.Join(dir, pattern))
		var names []string
		for _, f := range files {
			names = append(names, filepath.Base(f.Name))
		}
		if strings.Join(names, " ") != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %v and %v", pattern, names, err)
		}
	}
}
