package routing

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/hosting/supervisor"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/locks"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/process"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
	"github.com/ghosty/ghosty/internal/platform/release"
	"github.com/ghosty/ghosty/internal/redact"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// command answers with the data that it was started on, and crashes if that is broken.
const command = `node -e "
	if (process.env.DATA == 'broken') process.exit(1)
	require('http').createServer((_, res) => res.end(process.env.DATA)).listen(process.env.PORT, '127.0.0.1')"`

type noSecrets struct{}

func (noSecrets) Pinned(store.Environment) (map[string]string, error) { return nil, nil }

func (noSecrets) RedactorWith(context.Context, string, map[string]string) (*redact.Redactor, error) {
	return redact.New(nil), nil
}

// pair is two servers on one store, which has one app.
type pair struct {
	first, second *Site
	data          atomic.Value
	url           string
}

func newPair(t *testing.T) *pair {
	at := storetest.PostgresURL(t)
	db := storetest.Postgres(t, at)
	workspace := storetest.Workspace(t, db, "demo")
	app := storetest.App(t, db, workspace, "shop", storetest.Member(t, db, workspace, "owner@example.com", store.RoleOwner))
	p := &pair{url: at}
	p.data.Store("old")
	p.first, p.second = p.join(t, db, "first").Find(app.ID, ""), p.join(t, storetest.Postgres(t, at), "second").Find(app.ID, "")
	return p
}

func (p *pair) join(t *testing.T, db *store.Store, name string) *Sites {
	processes, err := process.New(t.TempDir())
	storetest.Check(t, err)
	output, err := logs.Open(t.TempDir(), false, nil)
	storetest.Check(t, err)
	shared, err := locks.Connect(p.url)
	storetest.Check(t, err)
	sites := New(Options{
		DB: db, Names: hosts.Names{Scheme: "http", Domain: "localhost"}, Runner: processes, Logs: output,
		Locks: shared, Table: NewTable(), Secrets: noSecrets{}, Shared: true, Server: name,
		Limits: supervisor.Limits{SleepAfter: time.Hour, StartTimeout: time.Minute, MemoryBudget: 1 << 40, StartsAtOnce: 4},
		Providers: []Provider{func(_ context.Context, _ Version, spec *runner.Spec) error {
			spec.Env = append(spec.Env, "DATA="+p.data.Load().(string))
			return nil
		}},
	})
	storetest.Check(t, sites.Load(t.Context()))
	t.Cleanup(func() {
		sites.Close()
		processes.Close()
		shared.Close()
	})
	return sites
}

// start returns a new version that is healthy on the first server, and gets no traffic yet.
func (p *pair) start(t *testing.T) *Instance {
	deploy, err := p.first.sites.DB.AddDeploy(t.Context(), store.Deploy{
		ID: store.NewID("dep"), AppID: p.first.key.AppID, Build: store.AsJSON(store.Build{Release: release.Release{Processes: release.Processes{Web: command}}}),
	})
	storetest.Check(t, err)
	instance, err := p.first.sites.Start(t.Context(), Version{Deploy: deploy}, io.Discard)
	storetest.Check(t, err)
	return instance
}

func (p *pair) switchTo(t *testing.T, instance *Instance) {
	storetest.Check(t, p.first.sites.DB.SwitchEnvironment(t.Context(), instance.Environment))
	p.first.sites.Switch(instance)
}

func (p *pair) replaceData(t *testing.T, on *Site, data string) {
	storetest.Check(t, on.Pause(t.Context(), func(*store.Queries) error {
		p.data.Store(data)
		return nil
	}))
}

func (p *pair) bothSay(t *testing.T, status api.AppStatus) {
	t.Helper()
	eventually(t, "both to say "+string(status), func() bool { return p.first.State().Status == status && p.second.State().Status == status })
}

func answerOf(site *Site) string {
	w := httptest.NewRecorder()
	site.Serve(w, httptest.NewRequest(http.MethodGet, "/", nil))
	return w.Body.String()
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

func TestServersAgreeOnWhatAnAppIsDoing(t *testing.T) {
	p := newPair(t)
	p.switchTo(t, p.start(t))
	p.bothSay(t, api.AppRunning)
	if p.second.Awake() {
		t.Error("the second server woke the app with no request")
	}

	p.replaceData(t, p.first, "broken")
	p.bothSay(t, api.AppSleeping)
	answerOf(p.first)
	p.bothSay(t, api.AppFailing)
	if state := p.second.State(); state.Crashes == 0 || state.Crash.ExitCode != 1 {
		t.Errorf("the second server knows %+v", state)
	}

	p.data.Store("mended")
	eventually(t, "the app to restart", func() bool { return answerOf(p.first) == "mended" })
	p.first.service.Current().Stop()
	p.bothSay(t, api.AppSleeping)
}

func TestAReloadBetweenTheCommitAndTheSwitchKeepsTheHealthyInstance(t *testing.T) {
	p := newPair(t)
	sites, instance := p.first.sites, p.start(t)
	storetest.Check(t, sites.Reload(t.Context(), ""))
	if p.first.Awake() {
		t.Fatal("a version got traffic before it was committed")
	}
	storetest.Check(t, sites.DB.SwitchEnvironment(t.Context(), instance.Environment))
	storetest.Check(t, sites.Reload(t.Context(), ""))
	sites.Switch(instance)
	if got := answerOf(p.first); got != "old" || p.first.service.Current() != instance.running {
		t.Errorf("another instance answers %q", got)
	}
}

func TestNoServerGoesOnServingDataThatWasReplaced(t *testing.T) {
	p := newPair(t)
	p.switchTo(t, p.start(t))
	eventually(t, "the second server to serve", func() bool { return answerOf(p.second) == "old" })

	// The notice of this change is lost, so all that the servers hear is that one may have been.
	p.data.Store("new")
	db := p.first.sites.DB
	storetest.Check(t, db.NextGeneration(t.Context(), p.first.key))
	db.Notify(store.TopicApp, "")
	eventually(t, "both to serve the new data", func() bool { return answerOf(p.first)+answerOf(p.second) == "newnew" })

	starting := p.start(t)
	p.replaceData(t, p.second, "newer")
	p.switchTo(t, starting)
	if got := answerOf(p.first); got != "newer" {
		t.Errorf("a version that was starting meanwhile serves the %s data", got)
	}
	<-starting.running.Workload.(*webProcess).process.Done()
}
