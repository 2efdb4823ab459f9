// Package metrics tells Prometheus how the server is doing. No metric names a person, and none grows with traffic.
package metrics

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/diskspace"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// Handler answers a scrape with what it then reads from these.
type Handler struct {
	*Requests
	DB    *store.Store
	Sites *routing.Sites
	Disk  diskspace.Guard
	// Moments maps a metric's name to a time. A zero time is left out.
	Moments func() map[string]time.Time
}

// Requests counts the requests to apps.
type Requests struct {
	requests *metrics.Set
	// byClass counts answers by the first digit of their status.
	byClass  [6]*metrics.Counter
	duration *metrics.PrometheusHistogram
}

// NewRequests starts at zero.
func NewRequests() *Requests {
	metrics.ExposeMetadata(true)
	m := &Requests{requests: metrics.NewSet()}
	for class := 1; class < len(m.byClass); class++ {
		m.byClass[class] = m.requests.NewCounter(fmt.Sprintf(`ghosty_app_requests_total{status="%dxx"}`, class))
	}
	m.duration = m.requests.NewPrometheusHistogram("ghosty_app_request_duration_seconds")
	return m
}

// Observe counts a request to an app, and how long its answer took to begin.
func (m *Requests) Observe(status int, took time.Duration) {
	m.byClass[min(max(status/100, 1), 5)].Inc()
	m.duration.Update(took.Seconds())
}

func (m Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	m.requests.WritePrometheus(w)
	m.gauges(r.Context()).WritePrometheus(w)
	metrics.WriteProcessMetrics(w)
	metrics.WriteFDMetrics(w)
}

func (m Handler) gauges(ctx context.Context) *metrics.Set {
	set := metrics.NewSet()
	gauge := func(name string, labels ...any) *metrics.Gauge {
		return set.GetOrCreateGauge(fmt.Sprintf(name, labels...), nil)
	}
	gauge("ghosty_build_info{version=%q}", api.Version).Set(1)

	for _, status := range []api.AppStatus{api.AppNotDeployed, api.AppRunning, api.AppSleeping, api.AppFailing} {
		gauge("ghosty_sites{status=%q}", status).Set(0)
	}
	for _, site := range m.Sites.All() {
		gauge("ghosty_sites{status=%q}", site.State().Status).Inc()
		if memory, route := site.Memory(), site.Route(); memory > 0 {
			gauge("ghosty_app_memory_bytes{workspace=%q,app=%q}", route.Workspace, route.App).Add(float64(memory))
		}
	}
	gauge("ghosty_app_memory_budget_bytes").Set(float64(m.Sites.MemoryBudget))

	storeUp := gauge("ghosty_store_up")
	if busy, err := m.DB.BusyEnvironments(ctx); err == nil {
		storeUp.Set(1)
		gauge("ghosty_sites_deploying").Set(float64(len(busy)))
	}
	if disk, err := m.Disk.Usage(); err == nil {
		gauge("ghosty_disk_free_bytes").Set(float64(disk.Free))
		gauge("ghosty_disk_free_inodes").Set(float64(disk.FreeFiles))
		gauge("ghosty_disk_size_bytes").Set(float64(disk.Total))
	}
	for name, moment := range m.Moments() {
		if !moment.IsZero() {
			set.GetOrCreateGauge(name, nil).Set(float64(moment.Unix()))
		}
	}
	return set
}
