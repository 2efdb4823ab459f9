package traffic

import (
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// maxUnsavedMinutes bounds what piles up while the store takes no writes.
const maxUnsavedMinutes = 60

// minutes holds a site's latest minute, after any earlier ones that are not yet stored.
type minutes []*minute

type minute struct {
	// number counts minutes since 1970.
	number int64
	totals
	latencies histogram
	// saved is what the store has.
	saved totals
}

type totals struct{ requests, errors, memoryMB int }

func minuteOf(t time.Time) int64 { return t.Unix() / 60 }

// at returns the minute to count a moment in. It never goes back, since the store may have an earlier one's final count.
func (m *minutes) at(now time.Time) *minute {
	if last := len(*m) - 1; last >= 0 && (*m)[last].number >= minuteOf(now) {
		return (*m)[last]
	}
	kept := slices.DeleteFunc(*m, func(old *minute) bool { return old.saved == old.totals })
	latest := &minute{number: minuteOf(now)}
	*m = append(kept[max(0, len(kept)-maxUnsavedMinutes):], latest)
	return latest
}

func (m *minute) count(status int, took time.Duration) {
	m.requests++
	if status >= http.StatusInternalServerError {
		m.errors++
	}
	m.latencies.add(took)
}

func (m minutes) unsaved(key store.EnvironmentKey, writer string) (rows []store.TrafficMinute) {
	for _, each := range m {
		if each.saved != each.totals {
			rows = append(rows, store.TrafficMinute{
				EnvironmentKey: key, Minute: each.number, Writer: writer,
				Requests: each.requests, Errors: each.errors, MemoryMB: each.memoryMB, Latencies: store.AsJSON(each.latencies.sparse()),
			})
		}
	}
	return rows
}

func (m minutes) markSaved(rows []store.TrafficMinute) {
	for _, row := range rows {
		if at := slices.IndexFunc(m, func(each *minute) bool { return each.number == row.Minute }); at >= 0 {
			m[at].saved = totals{row.Requests, row.Errors, row.MemoryMB}
		}
	}
}

// sampleMemory measures each running app once a minute, even one that has had no request.
func (s *Service) sampleMemory() {
	for _, site := range s.Sites.All() {
		if !site.RunsWorkers() && (!site.Awake() || site.State().Static) {
			continue
		}
		h := s.history(site)
		h.mu.Lock()
		measured := h.minutes.at(time.Now()).memoryMB > 0
		h.mu.Unlock()
		if !measured {
			s.measureMemory(site)
		}
	}
}

func (s *Service) measureMemory(site *routing.Site) {
	if bytes := site.Memory(); bytes > 0 {
		h := s.history(site)
		h.mu.Lock()
		defer h.mu.Unlock()
		h.minutes.at(time.Now()).weigh(bytes)
		s.changed.Store(true)
	}
}

// weigh keeps the most memory that was measured in the minute.
func (m *minute) weigh(bytes int64) {
	m.memoryMB = max(m.memoryMB, int(math.Ceil(float64(bytes)/(1<<20))))
}
