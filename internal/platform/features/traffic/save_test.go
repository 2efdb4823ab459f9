package traffic

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
	"github.com/ghosty/ghosty/internal/redact"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// oneSecret is an app's secrets, of which there is one at most.
type oneSecret struct{ value atomic.Value }

func (s *oneSecret) Redactor(context.Context, string) (*redact.Redactor, error) {
	value, _ := s.value.Load().(string)
	return redact.New([]string{value}), nil
}

// server is one server's view of an app.
type server struct {
	*Service
	site *routing.Site
}

// serversOf adds an app to a store, and returns what starts another server on it.
func serversOf(t *testing.T, db *store.Store, secrets *oneSecret) (start func() server) {
	workspace := storetest.Workspace(t, db, "demo")
	app := storetest.App(t, db, workspace, "shop", storetest.Member(t, db, workspace, "owner@example.com", store.RoleOwner))
	return func() server {
		sites := routing.New(routing.Options{DB: db, Table: routing.NewTable()})
		t.Cleanup(sites.Close)
		storetest.Check(t, sites.Load(t.Context()))
		return server{New(Options{DB: db, Sites: sites.Table, Secrets: secrets}), sites.Find(app.ID, "")}
	}
}

func (s server) get(path string) {
	s.Record(s.site, Request{Start: time.Now(), Method: http.MethodGet, Path: path, Status: http.StatusOK})
}

func (s server) requests(t *testing.T) []api.Request {
	requests, err := s.Recent(t.Context(), s.site.Key().AppID, "")
	storetest.Check(t, err)
	return requests
}

func TestMinutesAddUpAcrossServersAndOutlastThem(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		start := serversOf(t, db, new(oneSecret))
		pair := []server{start(), start()}
		for i := 1; i <= 100; i++ {
			s := pair[i/51]
			s.history(s.site).minutes.at(noon).count(http.StatusNotFound+i, time.Duration(i)*time.Millisecond)
			if i%20 == 0 || i == 50 {
				storetest.Check(t, s.save(t.Context()))
			}
		}
		for _, s := range pair {
			s.history(s.site).minutes.at(noon.Add(2 * time.Minute)).memoryMB = 40
			storetest.Check(t, s.save(t.Context()))
		}

		for _, s := range append(pair, start()) {
			traffic, err := s.chart(t.Context(), s.site, noon.Add(3*time.Minute), 5)
			storetest.Check(t, err)
			chart := traffic.Minutes
			busy := chart[1]
			if !busy.Time.Equal(noon) || busy.Requests != 100 || busy.Errors != 5 || busy.MedianMS < 50 || busy.MedianMS > 60 || busy.P95MS < 95 || busy.P95MS > 114 || traffic.P95MS != busy.P95MS {
				t.Errorf("got %+v", busy)
			}
			if chart[2] != (api.TrafficMinute{Time: noon.Add(time.Minute)}) || chart[3].MemoryMB != 40 || chart[4].Requests != 0 {
				t.Errorf("got %+v", chart)
			}
		}

		storetest.Check(t, pair[0].Expire(t.Context()))
		if left, err := db.TrafficMinutes(t.Context(), pair[0].site.Key(), 0); err != nil || len(left) > 0 {
			t.Errorf("%d old minutes are left (%v)", len(left), err)
		}
	})
}

func TestARequestCountsOnceWhetherOrNotItIsStored(t *testing.T) {
	s := serversOf(t, storetest.SQLite(t), new(oneSecret))()
	refused, cancel := context.WithCancel(t.Context())
	cancel()
	for i, saving := range []context.Context{t.Context(), refused, t.Context()} {
		s.get("/")
		if err := s.save(saving); (err == nil) != (saving.Err() == nil) {
			t.Fatal(err)
		}
		chart, err := s.chart(t.Context(), s.site, time.Now(), defaultMinutes)
		storetest.Check(t, err)
		counted := 0
		for _, minute := range chart.Minutes {
			counted += minute.Requests
		}
		if listed := len(s.requests(t)); counted != i+1 || listed != i+1 {
			t.Errorf("of %d requests, %d are counted and %d listed", i+1, counted, listed)
		}
	}
}

func TestTheLatestRequestsOfAllServersAreKeptUntilTheAppIsDeleted(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		start := serversOf(t, db, new(oneSecret))
		pair := []server{start(), start()}
		for i := range 300 {
			pair[i%2].get(fmt.Sprint("/\x00\xff", i))
		}
		for _, s := range pair {
			storetest.Check(t, s.save(t.Context()))
		}
		key := pair[0].site.Key()
		stored, err := db.Requests(t.Context(), key)
		requests := start().requests(t)
		if err != nil || len(stored) != maxRecent || requests[0].Path != "/%00%FF299" || requests[maxRecent-1].Path != "/%00%FF100" {
			t.Errorf("%d are stored (%v), from %+v", len(stored), err, requests[0])
		}

		pair[0].get("/late")
		storetest.Check(t, db.DeleteApp(t.Context(), key.AppID))
		storetest.Check(t, pair[0].save(t.Context()))
		if stored, err := db.Requests(t.Context(), key); err != nil || len(stored) > 0 {
			t.Errorf("%d are left (%v)", len(stored), err)
		}
	})
}

func TestASecretIsHiddenInPathsFromBeforeItWasSetOrReplaced(t *testing.T) {
	secrets := new(oneSecret)
	s := serversOf(t, storetest.SQLite(t), secrets)()
	secrets.value.Store("first-value")
	s.get("/first-value/second-value/third-value")
	for h, learnt := s.history(s.site), false; !learnt; time.Sleep(time.Millisecond) {
		h.mu.Lock()
		learnt = h.redactor != nil
		h.mu.Unlock()
	}
	secrets.value.Store("second-value")
	storetest.Check(t, s.save(t.Context()))
	secrets.value.Store("third-value")
	if path := s.requests(t)[0].Path; path != "/[redacted]/[redacted]/[redacted]" {
		t.Errorf("got %s", path)
	}
}
