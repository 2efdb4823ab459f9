package supervisor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// startTime is how long every fake takes to become ready, and fakeMB how much memory it uses.
const (
	startTime = time.Second
	fakeMB    = 100
)

// room is a budget in which this many fakes run, and the start of one more needs one of them gone.
func room(apps int64) int64 { return (apps-1)*fakeMB<<20 + roomToStart }

// supervise runs a test on a fake clock.
func supervise(t *testing.T, limits Limits, test func(*testing.T, *Supervisor)) {
	synctest.Test(t, func(t *testing.T) {
		limits.StartTimeout = time.Minute
		if limits.MemoryBudget == 0 {
			limits.MemoryBudget = room(100)
		}
		if limits.StartsAtOnce == 0 {
			limits.StartsAtOnce = 2
		}
		s := New(limits)
		defer s.Close()
		test(t, s)
	})
}

// pass lets time go by, and everything that is due happen.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// app is a service whose processes are fakes.
type app struct {
	*Service
	t *testing.T

	mu   sync.Mutex
	runs []*fake
	// broken makes its processes exit before they are ready.
	broken bool
	// scheduler is the library that its processes have.
	scheduler string
	// stops holds the reasons for its stops, and losses what its people were told.
	stops, losses []string
}

func newApp(t *testing.T, s *Supervisor, alwaysOn bool) *app {
	a := &app{t: t}
	a.Service = s.NewService(Hooks{
		Wake: a.start, Changed: func() {}, Crashed: func(string, store.Crashes) {},
		Stopped:     func(reason string) { a.record(&a.stops, reason) },
		Interrupted: func(_, loss string) { a.record(&a.losses, loss) },
	})
	a.Assign("dep-1", alwaysOn, nil)
	return a
}

func (a *app) start(ctx context.Context) (*Instance, error) {
	return a.Start(ctx, &fake{app: a, done: make(chan struct{})})
}

func (a *app) record(list *[]string, text string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	*list = append(*list, text)
}

// wantNews checks a list of stops or losses, each by a part of its text.
func (a *app) wantNews(list *[]string, parts ...string) {
	a.t.Helper()
	synctest.Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	if !slices.EqualFunc(*list, parts, strings.Contains) {
		a.t.Fatalf("got %q, want %q", *list, parts)
	}
}

func (a *app) setBroken(broken bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.broken = broken
}

func (a *app) started() []*fake {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.runs
}

func (a *app) latest() *fake { return a.started()[len(a.started())-1] }

// begin starts a request, which lasts until the instance is released.
func (a *app) begin() *Instance {
	a.t.Helper()
	instance, err := a.Acquire(a.t.Context())
	if err != nil {
		a.t.Fatal(err)
	}
	return instance
}

func (a *app) request() {
	a.t.Helper()
	a.begin().Release()
}

func (a *app) wantRefusal(want error) {
	a.t.Helper()
	if instance, err := a.Acquire(a.t.Context()); !errors.Is(err, want) {
		if err == nil {
			instance.Release()
		}
		a.t.Fatalf("a request got %v, want %v", err, want)
	}
}

// want checks how many processes the app has had, and whether the latest still runs.
func (a *app) want(runs int, running bool) {
	a.t.Helper()
	synctest.Wait()
	if got := len(a.started()); got != runs || got > 0 && a.latest().running() != running {
		a.t.Fatalf("the app has started %d times and awake is %v; want %d and %v", got, a.Current() != nil, runs, running)
	}
}

// fake is a Program, and its own process.
type fake struct {
	runner.Process
	app      *app
	launched time.Time
	ending   sync.Once
	done     chan struct{}

	written, grownMB atomic.Int64
	// stalledAt is when requests began to wait, and hung makes its health check wait too.
	stalledAt atomic.Pointer[time.Time]
	hung      atomic.Bool
}

// work writes something every second for a while.
func (f *fake) work(d time.Duration) {
	go func() {
		for end := time.Now().Add(d); time.Now().Before(end); f.written.Add(1) {
			select {
			case <-time.After(time.Second):
			case <-f.done:
				return
			}
		}
	}()
}

func (f *fake) Activity() runner.Activity        { return runner.Activity{IO: f.written.Load()} }
func (f *fake) Scheduler(context.Context) string { return f.app.scheduler }

func (f *fake) Stalled() time.Duration {
	if at := f.stalledAt.Load(); at != nil {
		return time.Since(*at)
	}
	return 0
}

func (f *fake) Healthy(ctx context.Context) bool {
	if !f.hung.Load() {
		f.stalledAt.Store(new(time.Now()))
		return true
	}
	select {
	case <-time.After(20 * time.Second):
	case <-ctx.Done():
	}
	return false
}

func (f *fake) Launch(context.Context) (runner.Process, error) {
	f.app.mu.Lock()
	defer f.app.mu.Unlock()
	f.launched, f.app.runs = time.Now(), append(f.app.runs, f)
	if f.app.broken {
		f.exit()
	}
	return f, nil
}

func (f *fake) AwaitReady(ctx context.Context, _ time.Duration) error {
	select {
	case <-time.After(startTime):
		return nil
	case <-f.done:
		return ExitFailure(f, store.StageStart, f.MemoryMB())
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *fake) exit()                 { f.ending.Do(func() { close(f.done) }) }
func (f *fake) Stop(time.Duration)    { f.exit() }
func (f *fake) MemoryMB() int         { return 512 }
func (f *fake) Memory() int64         { return (fakeMB + f.grownMB.Load()) << 20 }
func (f *fake) Refused() []string     { return nil }
func (f *fake) Done() <-chan struct{} { return f.done }

func (f *fake) Exit() runner.Exit {
	<-f.done
	return runner.Exit{Code: 3}
}

func (f *fake) running() bool {
	select {
	case <-f.done:
		return false
	default:
		return true
	}
}
