//go:build unix

package main

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// results returns when each of the finished tasks in a store was written.
func results(store string) map[string]time.Time {
	written := map[string]time.Time{}
	paths, _ := filepath.Glob(filepath.Join(store, "*", "results", "*", "[0-9]*"))
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			written[path] = info.ModTime()
		}
	}
	return written
}

func TestAKilledSearchResumesWithoutRedoingFinishedCandidates(t *testing.T) {
	const spec = "svc(c={1,2,3,4,5,6,7,8,9,10}, kernel=rescale(rbf(gamma={0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,1,2,3,4,5,6,7,8,9,10,20})))"
	dir := t.TempDir()
	store := filepath.Join(dir, "store")
	fit := func(output string, more ...string) *exec.Cmd {
		args := []string{"fit", repository + "/examples/pumps.train.csv", "-m", spec, "--threads", "1", "-o", filepath.Join(dir, output)}
		return exec.Command("kernfit", append(args, more...)...)
	}
	// killAt kills a search once the store has more than so many results, and returns those.
	killAt := func(count int) map[string]time.Time {
		search := fit("resumed.kf", "--store", store)
		must(t, search.Start())
		for began := time.Now(); len(results(store)) <= count && time.Since(began) < time.Minute; {
			time.Sleep(time.Millisecond)
		}
		must(t, search.Process.Kill())
		_ = search.Wait()
		return results(store)
	}
	first := killAt(0)
	second := killAt(len(first))
	if maps.DeleteFunc(second, func(path string, _ time.Time) bool { _, old := first[path]; return !old }); len(first) == 0 || !maps.Equal(first, second) {
		t.Errorf("the finished tasks were %v, and became %v", first, second)
	}
	output, err := fit("resumed.kf", "--store", store).CombinedOutput()
	must(t, err)
	must(t, fit("whole.kf").Run())
	resumed, _ := os.ReadFile(filepath.Join(dir, "resumed.kf"))
	whole, _ := os.ReadFile(filepath.Join(dir, "whole.kf"))
	if left, _ := os.ReadDir(store); !strings.Contains(string(output), "taking up") || !bytes.Equal(resumed, whole) || len(left) > 0 {
		t.Errorf("the model differs, or the store keeps %d files:\n%s", len(left), output)
	}
}
