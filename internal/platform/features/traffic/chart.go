package traffic

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const (
	keptMinutes    = 24 * 60
	defaultMinutes = 60
)

func (s *Service) getTraffic(ctx context.Context, call *ops.Call, in api.TrafficInput) (api.Traffic, error) {
	site, err := s.FindSite(call, in.Preview)
	if err != nil {
		return api.Traffic{}, err
	}
	s.measureMemory(site)
	return s.chart(ctx, site, time.Now(), ops.Amount(in.Minutes, defaultMinutes, keptMinutes))
}

// chart adds up what every server saw in so many minutes up to now, the quiet ones included.
func (s *Service) chart(ctx context.Context, site *routing.Site, now time.Time, count int) (api.Traffic, error) {
	h, first := s.history(site), minuteOf(now)-int64(count)+1
	h.mu.Lock()
	unsaved := h.minutes.unsaved(site.Key(), s.writer)
	h.mu.Unlock()
	stored, err := s.DB.TrafficMinutes(ctx, site.Key(), first)
	if err != nil {
		return api.Traffic{}, fmt.Errorf("list minutes: %w", err)
	}
	stored = slices.DeleteFunc(stored, func(row store.TrafficMinute) bool {
		return row.Writer == s.writer && slices.ContainsFunc(unsaved, func(newer store.TrafficMinute) bool { return newer.Minute == row.Minute })
	})

	chart, latencies := make([]api.TrafficMinute, count), make([]histogram, count)
	var overall histogram
	requests := 0
	for _, row := range append(stored, unsaved...) {
		if i := int(row.Minute - first); i >= 0 && i < count {
			chart[i].Requests += row.Requests
			chart[i].Errors += row.Errors
			chart[i].MemoryMB = max(chart[i].MemoryMB, row.MemoryMB) // Servers measure the same processes.
			latencies[i].addSparse(row.Latencies.V)
			overall.addSparse(row.Latencies.V)
			requests += row.Requests
		}
	}
	for i := range chart {
		minute := &chart[i]
		minute.Time = time.Unix((first+int64(i))*60, 0).UTC()
		minute.MedianMS, minute.P95MS = latencies[i].millis(minute.Requests, 0.5), latencies[i].millis(minute.Requests, 0.95)
	}
	return api.Traffic{Minutes: chart, P95MS: overall.millis(requests, 0.95)}, nil
}

// Expire drops the minutes that no chart reaches.
func (s *Service) Expire(ctx context.Context) error {
	return s.DB.ExpireTrafficMinutes(ctx, minuteOf(time.Now())-keptMinutes)
}
