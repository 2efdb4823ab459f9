package diskspace

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/tick"
)

// Each of these is the Fault of a process that a Watcher stopped, and the error of starting the same version again.
var (
	ErrOverAllowance = errors.New("its data outgrew its disk allowance")
	ErrOutgrown      = errors.New("its data kept growing while the server's disk is nearly full")
)

const (
	// measuresAtOnce bounds the threads that measuring takes.
	measuresAtOnce = 8
	// rememberFor is how long data that no process uses is remembered, so that an app cannot sleep its growth off.
	rememberFor = 24 * time.Hour
)

// Policy is what a Watcher asks of the rest of the platform.
type Policy struct {
	// Allowance returns how many bytes each set of an owner's data may take, or zero for no limit.
	Allowance func(ctx context.Context, owner string) (int64, error)
	// NearlyUsed hears of data that has reached NoticePercent of its allowance.
	NearlyUsed func(owner string, used Amount, allowance int64)
	// MakeRoom deletes what matters less than a running app, until enough returns true.
	MakeRoom func(ctx context.Context, enough func() bool) error
}

// Watcher is a runner that stops an app or an agent before its data harms others. It deletes none of that data.
//
// A version that was stopped stays refused until the cause has gone. A new one may run, so that its owner can ship a
// fix or a clean-up. Servers that share a volume each watch the processes that they hold, and so all let go of the same one.
type Watcher struct {
	runner.Runner
	// usage measures the disk, and size a set of data.
	usage           func() (Usage, error)
	size            func(context.Context, dataKey) (Amount, error)
	policy          Policy
	measuring, wake chan struct{}

	mu   sync.Mutex
	data map[dataKey]*data
	// last is the disk at the latest look. written adds up all that it has lost between looks, as a Charge.
	last    Usage
	written int64
}

// Watch wraps a runner whose volumes are on the guarded disk. Nothing is stopped until Run is called.
func (g Guard) Watch(r runner.Runner) *Watcher {
	w := &Watcher{Runner: r, usage: g.Usage, measuring: make(chan struct{}, measuresAtOnce), wake: make(chan struct{}, 1), data: map[dataKey]*data{}}
	w.size = w.walk
	return w
}

// Start implements runner.Runner.
func (w *Watcher) Start(ctx context.Context, spec runner.Spec) (runner.Process, error) {
	key := keyOf(spec)
	// Builds and the platform's own tasks are ended at the reserve, by whoever runs them.
	if key.volumes == "" || spec.Capture != "" || len(spec.Task) > 0 {
		return w.Runner.Start(ctx, spec)
	}
	version, _ := ctx.Value(versionKey{}).(string)
	return w.watch(key, cmp.Or(spec.Name, version), func() (runner.Process, error) { return w.Runner.Start(ctx, spec) })
}

type versionKey struct{}

// AsVersion has a process that is started with no name refused, as a named one is, once it has been stopped for its data.
func AsVersion(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, versionKey{}, name)
}

// watch starts a version that uses a set of data, unless it is refused.
func (w *Watcher) watch(key dataKey, name string, start func() (runner.Process, error)) (runner.Process, error) {
	w.mu.Lock()
	d := w.data[key]
	if d == nil {
		d = &data{key: key, processes: map[*watched]bool{}, refused: map[string]error{}}
		w.data[key] = d
	}
	d.used = time.Now()
	refusal := d.refused[name]
	w.mu.Unlock()
	if refusal != nil {
		return nil, refusal
	}
	started, err := start()
	if err != nil {
		return nil, err
	}
	process := &watched{Process: started, name: name}
	w.mu.Lock()
	defer w.mu.Unlock()
	d.processes[process] = true
	w.measureSoon(d)
	go func() {
		<-process.Done()
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(d.processes, process)
		d.used = time.Now()
	}()
	return process, nil
}

// Recheck is for when an owner's allowance may have changed. The empty owner is everyone.
func (w *Watcher) Recheck(owner string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for key, d := range w.data {
		if owner == "" || key.owner == owner {
			w.measureSoon(d)
		}
	}
}

func (w *Watcher) measureSoon(d *data) {
	d.stale = true
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Used returns how much the data of a process takes. For data that is slow to measure, the figure may be minutes old.
func (w *Watcher) Used(ctx context.Context, spec runner.Spec) (Amount, error) {
	key := keyOf(spec)
	w.mu.Lock()
	if d := w.data[key]; d != nil && d.took > 20*time.Millisecond && time.Since(d.measured) < 100*d.took {
		defer w.mu.Unlock()
		return d.latest, nil
	}
	w.mu.Unlock()
	return w.size(ctx, key)
}

// Run watches the disk until ctx ends.
func (w *Watcher) Run(ctx context.Context, policy Policy) {
	w.policy = policy
	var measures sync.WaitGroup
	defer measures.Wait()
	for {
		next := tick.After(time.Second)
		if disk, err := w.usage(); err == nil {
			w.look(ctx, disk, &measures)
			if disk.Room() < 16<<30 { // From further off, nothing writes fast enough to matter.
				next = time.After(pollInterval)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-w.wake:
		case <-next:
		}
	}
}

// look starts the measures that are due. None waits for another to end, since a large tree takes long.
func (w *Watcher) look(ctx context.Context, disk Usage, measures *sync.WaitGroup) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.written += max(0, int64(w.last.Free-disk.Free), int64(w.last.FreeFiles-disk.FreeFiles)*BytesPerFile)
	w.last = disk
	for key, d := range w.data {
		d.noteDisk(disk)
		switch {
		case d.underWay:
		case len(d.processes)+len(d.refused) == 0:
			if time.Since(d.used) > rememberFor {
				delete(w.data, key)
			}
		case d.due(disk, w.written):
			d.underWay, d.stale, d.room, d.written = true, false, disk.Room(), w.written
			measures.Go(func() { w.measure(ctx, d, measures) })
		}
	}
}

// watched is a process that tells, when it has ended, why the Watcher stopped it.
type watched struct {
	runner.Process
	name  string
	fault atomic.Pointer[error]
}

func (p *watched) Exit() runner.Exit {
	exit := p.Process.Exit()
	if fault := p.fault.Load(); fault != nil {
		exit.Fault = *fault
	}
	return exit
}
