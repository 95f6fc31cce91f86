package serve_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/serve"
)

// run serves on loopback. stop starts the draining, and returns when that is done.
func run(t *testing.T, h *serve.Handler) (url string, stop func() error) {
	t.Helper()
	listener, err := h.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	ended := make(chan error, 1)
	go func() { ended <- h.Serve(ctx, listener) }()
	stop = sync.OnceValue(func() error { cancel(); return <-ended })
	t.Cleanup(func() { http.DefaultClient.CloseIdleConnections(); _ = stop() })
	return "http://" + listener.Addr().String(), stop
}

func post(url string, body io.Reader) (status int, text string) {
	response, err := http.Post(url+"/predict", "", body)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	all, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(all)
}

// A held model says when Predict has begun, and then waits to be let go.
type held struct {
	model.Model
	armed        atomic.Bool
	began, letGo chan struct{}
}

func hold(t *testing.T, options serve.Options) (*held, *serve.Handler) {
	t.Helper()
	m := &held{Model: classifier(t), began: make(chan struct{}, 1), letGo: make(chan struct{})}
	h := handler(t, m, options)
	m.armed.Store(true)
	return m, h
}

func (m *held) Predict(ctx context.Context, d *data.Set, extras ...model.Extra) (*model.Prediction, error) {
	if m.armed.Load() && ctx.Err() == nil {
		m.began <- struct{}{}
		select {
		case <-m.letGo:
		case <-ctx.Done():
		}
	}
	return m.Model.Predict(ctx, d, extras...)
}

func TestLimitOnSize(t *testing.T) {
	h := handler(t, classifier(t), serve.Options{MaxBody: 100_000})
	wantError(t, ask(h, "/predict", strings.Repeat(oneRow+"\n", 2000)), http.StatusRequestEntityTooLarge, "100000 bytes")
	unannounced := request("/predict", strings.Repeat(oneRow+"\n", 2000))
	unannounced.ContentLength = -1
	wantError(t, answer(h, unannounced), http.StatusRequestEntityTooLarge, "100000 bytes")
	wantError(t, ask(h, "/predict", "["+oneRow+strings.Repeat(",{}", 20_000)+"]"), http.StatusRequestEntityTooLarge, "cells")
}

func TestLimitOnRequestsAtOnce(t *testing.T) {
	m, h := hold(t, serve.Options{MaxRequests: 1})
	first := make(chan int)
	go func() { first <- ask(h, "/predict", oneRow).Code }()
	<-m.began
	wantError(t, ask(h, "/predict", oneRow), http.StatusServiceUnavailable, "1 requests at once")
	probe := ask(h, "/v2/health/ready", "").Code
	close(m.letGo)
	if a, b := <-first, ask(h, "/predict", oneRow).Code; probe != 200 || a != 200 || b != 200 {
		t.Errorf("a probe got %d, the first request %d and a later one %d", probe, a, b)
	}
}

func TestLimitOnTime(t *testing.T) {
	_, h := hold(t, serve.Options{Timeout: 50 * time.Millisecond})
	wantError(t, ask(h, "/predict", oneRow), http.StatusServiceUnavailable, "within the limit of 50ms")

	url, _ := run(t, handler(t, classifier(t), serve.Options{Timeout: time.Second}))
	stalled, rest := io.Pipe()
	defer func() { _ = rest.Close() }()
	if status, text := post(url, io.MultiReader(strings.NewReader("{"), stalled)); status != http.StatusRequestTimeout {
		t.Errorf("a body that never ends gets %d, %s", status, text)
	}
}

func TestDrainingAnswersTheRequestsInProgress(t *testing.T) {
	m, h := hold(t, serve.Options{})
	url, stop := run(t, h)
	answered, stopped := make(chan int), make(chan error)
	go func() { status, _ := post(url, strings.NewReader(oneRow)); answered <- status }()
	<-m.began
	go func() { stopped <- stop() }()
	for status := -1; status != 0; { // until the listener has closed
		status, _ = post(url, strings.NewReader("{"))
	}
	close(m.letGo)
	if status, err := <-answered, <-stopped; status != http.StatusOK || err != nil {
		t.Errorf("the request got %d, and the server ended with %v", status, err)
	}
}

// saved returns a handler for a file, and the two models that may be put there. They answer oneRow with large and LARGE.
func saved(t *testing.T, logged io.Writer) (h *serve.Handler, path string, models [2]model.Model) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "sizes.kf")
	models = [2]model.Model{classifier(t), fit(t, "svc", parcels(columns, func(i int) string { return strings.ToUpper(sizes(i)) }))}
	must(t, kernfit.Save(path, models[0]))
	h, err := serve.Open(t.Context(), path, serve.Options{Log: log.New(logged, "", 0)})
	must(t, err)
	return h, path, models
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type lines chan string

func (l lines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestAReplacedFileIsLoadedUnlessItIsBad(t *testing.T) {
	logged := make(lines, 100)
	h, path, models := saved(t, logged)
	go h.Watch(t.Context())
	whole, _ := os.ReadFile(path)
	for _, step := range []struct {
		change     func() error
		log, label string
	}{
		{func() error { return kernfit.Save(path, models[1]) }, "as version 2", "LARGE"},
		{func() error { return os.Truncate(path, 100) }, "keeping version 2", "LARGE"},
		{func() error { return os.Remove(path) }, "keeping version 2: open", "LARGE"},
		{func() error { return os.WriteFile(path, whole, 0o600) }, "as version 3", "large"},
	} {
		must(t, step.change())
		for line := ""; !strings.Contains(line, step.log); {
			select {
			case line = <-logged:
			case <-time.After(time.Minute):
				t.Fatalf("%q was not logged", step.log)
			}
		}
		if got := decode[predictions](t, ask(h, "/predict", oneRow)).Predictions[0]["prediction"]; got != step.label {
			t.Errorf("after %q the answer is %v", step.log, got)
		}
	}
}

func TestLoadWithReloadsAndBadRequestsLosesNothingAndKeepsNothing(t *testing.T) {
	h, path, models := saved(t, io.Discard)
	url, _ := run(t, h)
	client := func(body string, status int, part string) {
		for range 20 {
			if got, text := post(url, strings.NewReader(body)); got != status || !strings.Contains(strings.ToLower(text), part) {
				t.Errorf("%.40q got %d, %.200s", body, got, text)
			}
		}
	}
	heapAfter := func(rounds int) (stats runtime.MemStats) {
		for round := range rounds {
			var group sync.WaitGroup
			group.Go(func() { client(oneRow, 200, `"large"`) })
			group.Go(func() { client(oneRowCSV+strings.Repeat("21.5,2024-03-05,true,air\n", 20), 200, "\nlarge") })
			group.Go(func() { client(strings.Replace(oneRow, "air", fmt.Sprint("new", round), 1), 200, "notices") })
			group.Go(func() { client(oneRowCSV+"x,,,\n", 400, "line 3, column kg") })
			if round%3 == 2 {
				must(t, os.WriteFile(path, []byte("damaged"), 0o600))
			} else {
				must(t, kernfit.Save(path, models[round%2]))
			}
			_, _ = h.Reload(t.Context()) // the watcher may have been first
			group.Wait()
		}
		for range 3 { // pools let go in steps
			runtime.GC()
		}
		runtime.ReadMemStats(&stats)
		return stats
	}
	if before, after := heapAfter(6).HeapAlloc, heapAfter(45).HeapAlloc; after > before+256<<10 {
		t.Errorf("the heap grew from %d to %d bytes", before, after)
	}
}
