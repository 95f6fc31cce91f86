//go:build unix

package main

import (
	"maps"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/kernfit/kernfit/internal/s3test"
)

// A gate holds tasks at the moment when they store their result, and counts those that it lets through.
type gate struct {
	mutex         sync.Mutex
	permits, held int
	stored        map[string]int
}

func newGate(t *testing.T) (*gate, *s3test.Server) {
	g := &gate{stored: map[string]int{}}
	return g, s3test.New(t, g.admit)
}

func (g *gate) admit(r *http.Request, key string) bool {
	if r.Method != http.MethodPut || !strings.Contains(key, "/results/") {
		return true
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for g.held++; g.permits == 0 && r.Context().Err() == nil; g.mutex.Lock() {
		g.mutex.Unlock()
		time.Sleep(5 * time.Millisecond)
	}
	if g.held--; r.Context().Err() != nil {
		return false
	}
	g.permits--
	g.stored[key]++
	return true
}

func (g *gate) open(permits int) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.permits = permits
}

func (g *gate) state() (permits, held int, stored map[string]int) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.permits, g.held, maps.Clone(g.stored)
}

// pass lets some tasks finish, and returns when another is in mid-run.
func (g *gate) pass(t *testing.T, tasks int) {
	t.Helper()
	g.open(tasks)
	eventually(t, "a task is held", func() bool {
		permits, held, _ := g.state()
		return permits == 0 && held > 0
	})
}

const everyTask = 1 << 30

func TestJobsSurviveKills(t *testing.T) {
	c, d := startCluster(t, 2), newDesk(t)
	g, s3 := newGate(t)
	d.shards("rows", 4, 4000)
	commands := map[string]string{
		"search": " fit rows" + wideSearch,
		"ridge":  " fit rows --target value --ignore class -m 'standardize | ridge(lambda=0.1, kernel=rbf(gamma=1), rank=50)'",
	}
	clients := map[string]*process{}
	submit := func() {
		for name, command := range commands {
			clients[name] = d.start("kernfit-cluster" + command + " -o " + name + ".kf" + c.on(s3.URL("")))
		}
	}
	submit()
	var finished []map[string]int // by the time of each kill
	// One of the two workers leads, whichever it is.
	for _, victim := range []string{"worker-1", "clients", "worker-2", "server"} {
		g.pass(t, 3)
		_, _, stored := g.state()
		if finished = append(finished, stored); victim != "clients" {
			c.signal(t, victim, syscall.SIGKILL)
			continue
		}
		for _, client := range clients {
			_ = client.Process.Kill()
		}
		submit()
		for _, client := range clients {
			client.await(t, "this job was started before")
		}
	}
	g.open(everyTask)
	for name, command := range commands {
		d.run("kernfit" + command + " -o local-" + name + ".kf")
		clients[name].finish(t, 0, "")
		d.same(name+".kf", "local-"+name+".kf")
	}
	_, _, stored := g.state()
	for _, before := range finished {
		for key, times := range before {
			if stored[key] != times {
				t.Errorf("%s was finished before a kill, and done again after it", key)
			}
		}
	}
	if left := s3.Keys(""); left != nil {
		t.Errorf("the store still has %v", left)
	}
}

// TestWorkersComeAndGo starts its own workers, one at a time.
func TestWorkersComeAndGo(t *testing.T) {
	c, d := startCluster(t, 0), newDesk(t)
	g, s3 := newGate(t)
	at := " --cluster " + c.address
	d.shards("rows", 4, 50)
	d.run("kernfit fit rows -m svc -o m.kf")
	predict := "kernfit-cluster predict m.kf rows" + c.on(s3.URL(""))
	work := func(program, flags string) *process {
		worker := d.start(program + " worker --tasks 1 --cache cache" + at + flags)
		worker.await(t, "worker ready")
		return worker
	}
	stop := func(worker *process) {
		_ = worker.Process.Signal(syscall.SIGTERM)
		worker.finish(t, 0, "")
	}
	clean := func(when string) {
		if left := s3.Keys(""); left != nil {
			t.Errorf("%s, the store still has %v", when, left)
		}
	}

	client := d.start(predict)
	client.await(t, "no worker")
	_ = client.Process.Signal(syscall.SIGINT)
	id := strings.TrimSpace(d.run(predict + " --detach"))
	client.finish(t, 130, "kernfit-cluster jobs follow "+id+at)
	d.fails(2, "kernfit-cluster jobs drop "+id+at, "is running")
	d.run("kernfit-cluster jobs cancel " + id + at)
	clean("after cancelling with no worker")

	// A development build is known by its bytes.
	d.run("cp " + must(exec.LookPath("kernfit-cluster")) + " kernfit-cluster")
	d.run("echo >> kernfit-cluster")
	worker := work("./kernfit-cluster", "")
	d.fails(2, predict, "use one version for the client and all workers")
	stop(worker)

	worker = work("kernfit-cluster", " --store other")
	d.fails(2, predict, "the client and all workers must share one store")
	stop(worker)
	clean("after refusals")

	worker, client = work("kernfit-cluster", ""), d.start(predict)
	g.pass(t, 1)
	d.run("kernfit-cluster jobs cancel " + id + at)
	client.finish(t, 1, "the job was cancelled")
	eventually(t, "the running task stops", func() bool { _, held, _ := g.state(); return held == 0 })
	clean("after cancelling")

	client = d.start(predict)
	g.pass(t, 1)
	_ = worker.Process.Signal(syscall.SIGTERM)
	client.await(t, "the job was interrupted")
	if _, held, _ := g.state(); held != 1 || !worker.running() {
		t.Errorf("the worker did not wait for its task; %d are running", held)
	}
	g.open(everyTask)
	worker.finish(t, 0, "")
	worker = work("kernfit-cluster", "")
	if client.finish(t, 0, "") != d.run("kernfit predict m.kf rows") {
		t.Error("the predictions differ after a worker was replaced")
	}
	stop(worker)
	clean("after success")
}
