package traffic

import (
	"context"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const (
	keptMinutes    = 24 * 60
	defaultMinutes = 60
)

// minutes holds the last day's minutes in which something happened.
type minutes struct {
	past    []minute
	current minute
	// latencies belong to the current minute.
	latencies histogram
}

type minute struct {
	// number counts minutes since 1970.
	number                     int32
	requests, errors, memoryMB uint32
	medianMS, p95MS            float32
}

func minuteOf(t time.Time) int32 { return int32(t.Unix() / 60) }

func (m *minutes) count(now time.Time, status int, took time.Duration) {
	m.advance(now)
	m.current.requests++
	if status >= http.StatusInternalServerError {
		m.current.errors++
	}
	m.latencies.add(took)
}

func (m *minutes) noteMemory(now time.Time, bytes int64) {
	m.advance(now)
	m.current.memoryMB = uint32(math.Ceil(float64(bytes) / (1 << 20)))
}

func (m *minutes) advance(now time.Time) {
	number := minuteOf(now)
	if number <= m.current.number {
		return
	}
	m.past = slices.DeleteFunc(append(m.past, m.summary()), func(old minute) bool { return old.number <= number-keptMinutes })
	m.current, m.latencies = minute{number: number}, histogram{}
}

func (m *minutes) summary() minute {
	summary := m.current
	summary.medianMS = m.latencies.millis(summary.requests, 0.5)
	summary.p95MS = m.latencies.millis(summary.requests, 0.95)
	return summary
}

// series returns so many minutes up to now, the quiet ones included.
func (m *minutes) series(now time.Time, count int) []api.TrafficMinute {
	series := make([]api.TrafficMinute, count)
	first := int(minuteOf(now)) - count + 1
	for _, known := range append(slices.Clip(m.past), m.summary()) {
		if i := int(known.number) - first; i >= 0 && i < count {
			series[i] = api.TrafficMinute{
				Requests: int(known.requests), Errors: int(known.errors), MemoryMB: int(known.memoryMB),
				MedianMS: hundredths(known.medianMS), P95MS: hundredths(known.p95MS),
			}
		}
	}
	for i := range series {
		series[i].Time = time.Unix(int64(first+i)*60, 0).UTC()
	}
	return series
}

func hundredths(value float32) float64 { return math.Round(float64(value)*100) / 100 }

// histogram counts times by the logarithm of their microseconds.
type histogram [28 * bucketsPerDoubling]uint32

const bucketsPerDoubling = 4

func (h *histogram) add(took time.Duration) {
	bucket := int(math.Log2(float64(max(took.Microseconds(), 1))) * bucketsPerDoubling)
	h[min(bucket, len(h)-1)]++
}

// millis returns the time within which a share of the total were answered.
func (h *histogram) millis(total uint32, share float64) float32 {
	var seen uint32
	for bucket, count := range h {
		if seen += count; count > 0 && float64(seen) >= share*float64(total) {
			return float32(math.Exp2((float64(bucket)+0.5)/bucketsPerDoubling) / 1000)
		}
	}
	return 0
}

func (s *Service) getTraffic(_ context.Context, call *ops.Call, in api.TrafficInput) (api.Traffic, error) {
	site, err := s.findSite(call, in.Preview)
	if err != nil {
		return api.Traffic{}, err
	}
	memory, h := site.Memory(), s.history(site)
	h.mu.Lock()
	defer h.mu.Unlock()
	if memory > 0 {
		h.minutes.noteMemory(time.Now(), memory)
	}
	return api.Traffic{Minutes: h.minutes.series(time.Now(), within(in.Minutes, defaultMinutes, keptMinutes))}, nil
}
