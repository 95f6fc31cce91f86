package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
)

const (
	jsonType = "application/json"
	// lightBody is the most bytes, and cells, of a request that needs no place in [Handler.heavy].
	lightBody = 64 << 10
	// mostNotices keeps the notices of one request within a header's usual limit.
	mostNotices = 8
)

// A route is one kind of request.
type route struct {
	*Handler
	method string // "" takes any
	access access
	answer func(*exchange) error
	counts *routeMetrics
}

// An exchange is one request and its answer.
type exchange struct {
	*Handler
	// version answers the whole request, whatever is loaded meanwhile.
	*version
	w       http.ResponseWriter
	r       *http.Request
	status  int
	isHeavy bool
	began   time.Time
	// ctx is made only when it is needed, which for most single rows is never.
	ctx    context.Context
	cancel context.CancelFunc

	mutex   sync.Mutex
	notices []string
}

func (route *route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{Handler: route.Handler, version: route.current.Load(), w: w, r: r, status: http.StatusOK, began: time.Now()}
	if err := route.run(x); err != nil {
		x.fail(err)
	}
	route.counts.observe(x.status, time.Since(x.began))
}

func (route *route) run(x *exchange) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v\n%s", cause, debug.Stack())
		}
	}()
	if err := route.guard.check(x.r, route.access); err != nil {
		return err
	}
	if m := x.r.Method; route.method != "" && m != route.method && (m != http.MethodHead || route.method != http.MethodGet) {
		x.w.Header().Set("Allow", route.method)
		return refuse(http.StatusMethodNotAllowed, "this route takes %s", route.method)
	}
	if x.r.Method != http.MethodPost { // no page can include the answer to a POST
		x.w.Header().Set("X-Content-Type-Options", "nosniff")
	}
	return route.answer(x)
}

func (x *exchange) notFound() error {
	return refuse(http.StatusNotFound, "there is no such route; send rows to /predict or /v2/models/%s/infer", x.options.Name)
}

// withBody calls work with the request's body, within the limits on size, time and requests at once.
func (x *exchange) withBody(work func(body string) error) error {
	defer x.requests.Add(-1)
	if x.requests.Add(1) > int64(x.options.MaxRequests) {
		return refuse(http.StatusServiceUnavailable, "the server is at its limit of %d requests at once; try again", x.options.MaxRequests)
	}
	defer x.release()
	if server, _ := x.r.Context().Value(http.ServerContextKey).(*http.Server); server != nil && server.ReadTimeout == 0 {
		connection := http.NewResponseController(x.w)
		_ = connection.SetReadDeadline(x.began.Add(x.options.Timeout)) // a wrapped writer may hide its connection
		_ = connection.SetWriteDeadline(x.began.Add(2 * x.options.Timeout))
	}
	body, err := x.readBody()
	if err != nil {
		return err
	}
	return work(body)
}

// context ends at the time limit, and gathers the notices.
func (x *exchange) context() context.Context {
	if x.ctx == nil {
		x.ctx, x.cancel = context.WithDeadline(job.WithNotices(x.r.Context(), x.notice), x.began.Add(x.options.Timeout))
	}
	return x.ctx
}

func (x *exchange) release() {
	if x.cancel != nil {
		x.cancel()
	}
	if x.isHeavy {
		<-x.heavy
	}
}

func (x *exchange) readBody() (string, error) {
	if coding := x.r.Header.Get("Content-Encoding"); coding != "" && coding != "identity" {
		return "", refuse(http.StatusUnsupportedMediaType, "the request is compressed; send it as it is")
	}
	if x.r.ContentLength > x.options.MaxBody {
		return "", &http.MaxBytesError{Limit: x.options.MaxBody}
	}
	from, size := http.MaxBytesReader(x.w, x.r.Body, x.options.MaxBody), int(max(0, x.r.ContentLength))
	body := bytes.NewBuffer(make([]byte, 0, min(size, lightBody)+bytes.MinRead))
	_, err := body.ReadFrom(io.LimitReader(from, lightBody))
	if err == nil && body.Len() == lightBody {
		if err := x.becomeHeavy(); err != nil {
			return "", err
		}
		body.Grow(max(0, size-lightBody) + bytes.MinRead)
		_, err = body.ReadFrom(from)
	}
	if err != nil {
		return "", data.Invalid("the request cannot be read: %w", err)
	}
	return unsafe.String(unsafe.SliceData(body.Bytes()), body.Len()), nil // nothing else has the buffer
}

// becomeHeavy waits for a place among the requests that may hold much memory.
func (x *exchange) becomeHeavy() error {
	if x.isHeavy {
		return nil
	}
	select {
	case x.heavy <- struct{}{}:
		x.isHeavy = true
		return nil
	case <-x.context().Done():
		return x.context().Err()
	}
}

func (x *exchange) notice(message string) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if len(x.notices) < mostNotices {
		x.notices = append(x.notices, message)
	}
}

func (x *exchange) send(contentType string, body []byte) error {
	x.w.Header().Set("Content-Type", contentType)
	if len(body) > 1<<10 { // net/http measures a short one by itself
		x.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	}
	x.w.WriteHeader(x.status)
	_, _ = x.w.Write(body) // a client that has left cannot be told
	return nil
}

func (x *exchange) sendJSON(value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return x.send(jsonType, append(body, '\n'))
}
