// Package serve answers HTTP requests with a model's predictions.
//
//	POST /predict   rows as JSON, CSV or LIBSVM text, read as kernfit predict reads a file
//	GET  /model     the model's spec, inputs and outputs
//	GET  /          a page for trying a row
//	GET  /metrics   Prometheus metrics
//	     /v2/…      the REST routes of the Open Inference Protocol
//
// Without a token, a [Handler] answers only programs on its own machine.
package serve

import (
	"cmp"
	"context"
	"log"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/table"
)

// The limits that [Options] leaves out.
const (
	DefaultMaxBody     = 32 << 20
	DefaultMaxRequests = 256
	DefaultTimeout     = 30 * time.Second
)

// Options are the settings of a [Handler]. The zero value works.
type Options struct {
	// Name is the model's name in the routes under /v2. It defaults to that of its file, or else to "model".
	Name string

	// Token must come with each request, as "Authorization: Bearer TOKEN".
	// Only the health routes and the page, which holds nothing of the model, do without.
	Token string
	// NoToken answers other machines without a token, for a server that something else guards.
	NoToken bool

	// MaxBody is the most bytes in a request. Half of it is the most cells, counting inputs and outputs.
	MaxBody int64
	// MaxRequests is the most requests for predictions at once. Further ones get status 503.
	MaxRequests int
	// Timeout is the time for reading a request and predicting, and again for sending the answer.
	Timeout time.Duration

	// Dialect says how to read cells, where a request's parameters do not.
	Dialect table.Dialect
	// Log gets reloads and faults, and never a row or a token. It defaults to [log.Default].
	Log *log.Logger
}

func (o Options) complete() (Options, error) {
	switch {
	case o.Token != "" && o.NoToken:
		return o, data.Invalid("there is a token, and also the wish for none; give one of them")
	case !isToken(o.Token):
		return o, data.Invalid("the token must be printable ASCII without spaces, or no header can hold it")
	case o.MaxBody < 0 || o.MaxRequests < 0 || o.Timeout < 0:
		return o, data.Invalid("the limits on size, requests and time cannot be negative")
	}
	o.Name, o.Log = cmp.Or(o.Name, "model"), cmp.Or(o.Log, log.Default())
	o.MaxBody, o.MaxRequests, o.Timeout = cmp.Or(o.MaxBody, DefaultMaxBody), cmp.Or(o.MaxRequests, DefaultMaxRequests), cmp.Or(o.Timeout, DefaultTimeout)
	return o, o.Dialect.Check()
}

// A Handler serves one model, which may be replaced while it does.
type Handler struct {
	options Options
	guard   guard
	routes  *http.ServeMux
	metrics *metrics
	current atomic.Pointer[version]
	file    *modelFile // nil unless it came from Open

	requests atomic.Int64 // for predictions, in progress
	// heavy has a place for each request that may hold much memory. Single rows never wait for those.
	heavy chan struct{}
}

// New returns a handler for m. It fails if m cannot predict.
func New(ctx context.Context, m model.Model, options Options) (*Handler, error) {
	options, err := options.complete()
	if err != nil {
		return nil, err
	}
	h := &Handler{options: options, guard: newGuard(options), routes: http.NewServeMux()}
	h.heavy = make(chan struct{}, max(4, runtime.GOMAXPROCS(0)))
	h.metrics = newMetrics(h)
	h.addRoutes()
	if err := h.Swap(ctx, m); err != nil {
		return nil, err
	}
	return h, nil
}

func (h *Handler) addRoutes() {
	add := func(method, name string, a access, answer func(*exchange) error, paths ...string) {
		r := &route{Handler: h, method: method, access: a, answer: answer, counts: h.metrics.ofRoute(name)}
		for _, path := range paths {
			h.routes.Handle(path, r)
		}
	}
	ofModel := func(last string) []string {
		return []string{"/v2/models/{name}" + last, "/v2/models/{name}/versions/{version}" + last}
	}
	const get, post = http.MethodGet, http.MethodPost
	add(post, "predict", private, (*exchange).predict, "/predict")
	add(get, "model", private, (*exchange).describe, "/model")
	add(get, "page", linkable, (*exchange).page, "/{$}", "/page.js", "/page.css")
	add(get, "metrics", private, (*exchange).scrape, "/metrics")
	add(post, "infer", private, (*exchange).infer, ofModel("/infer")...)
	add(get, "metadata", private, (*exchange).serverMetadata, "/v2", "/v2/{$}")
	add(get, "metadata", private, (*exchange).modelMetadata, ofModel("")...)
	add(get, "health", tokenless, (*exchange).health, "/v2/health/live", "/v2/health/ready")
	add(get, "health", tokenless, (*exchange).modelReady, ofModel("/ready")...)
	add("", "other", private, (*exchange).notFound, "/")
}

// ServeHTTP implements [http.Handler].
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) { h.routes.ServeHTTP(w, r) }
