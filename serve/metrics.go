package serve

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics has a registry of its own, so that a program may have several handlers. No label comes from a request.
type metrics struct {
	page              http.Handler
	requests, reloads *prometheus.CounterVec
	seconds           *prometheus.HistogramVec
	rows              prometheus.Counter
}

func newMetrics(h *Handler) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(prometheus.WrapRegistererWithPrefix("kernfit_", registry))
	gauge := func(name, help string, value func() float64) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
	}
	gauge("requests_in_flight", "Requests for predictions that are in progress.", func() float64 { return float64(h.requests.Load()) })
	gauge("model_version", "The number of models served so far.", func() float64 { return float64(h.current.Load().number) })
	gauge("model_loaded_timestamp_seconds", "When the present model was loaded.", func() float64 { return float64(h.current.Load().loaded.Unix()) })
	m := &metrics{
		page:     promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}),
		requests: add.NewCounterVec(prometheus.CounterOpts{Name: "requests_total", Help: "Requests, by route and status."}, []string{"route", "code"}),
		reloads:  add.NewCounterVec(prometheus.CounterOpts{Name: "reloads_total", Help: "Changes of the model file, by result."}, []string{"result"}),
		rows:     add.NewCounter(prometheus.CounterOpts{Name: "rows_total", Help: "Rows predicted."}),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "request_duration_seconds", Help: "The time from a request's header to its answer.",
			Buckets: []float64{1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30},
		}, []string{"route"}),
	}
	m.reloads.WithLabelValues("loaded") // an alert on a rise needs the 0 before it
	m.reloads.WithLabelValues("failed")
	return m
}

func (m *metrics) countReload(err error) {
	if err != nil {
		m.reloads.WithLabelValues("failed").Inc()
	} else {
		m.reloads.WithLabelValues("loaded").Inc()
	}
}

type routeMetrics struct {
	requests *prometheus.CounterVec
	answered prometheus.Counter // those of status 200, which are spared the look-up
	seconds  prometheus.Observer
}

func (m *metrics) ofRoute(name string) *routeMetrics {
	requests := m.requests.MustCurryWith(prometheus.Labels{"route": name})
	return &routeMetrics{requests, requests.WithLabelValues("200"), m.seconds.WithLabelValues(name)}
}

func (m *routeMetrics) observe(status int, took time.Duration) {
	if status == http.StatusOK {
		m.answered.Inc()
	} else {
		m.requests.WithLabelValues(strconv.Itoa(status)).Inc()
	}
	m.seconds.Observe(took.Seconds())
}

func (x *exchange) scrape() error {
	x.metrics.page.ServeHTTP(x.w, x.r)
	return nil
}
