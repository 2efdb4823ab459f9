package diskspace

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// ErrOutgrown is the Fault of a process that a Watcher stopped, and the error of starting the same version again.
var ErrOutgrown = errors.New("its data kept growing while the server's disk is nearly full")

// measuresAtOnce bounds the threads and database connections that measuring takes.
const measuresAtOnce = 8

// Watcher is a runner that stops an app or an agent before its data fills the disk. It deletes nothing.
//
// While the disk has room it measures no data. Once the disk is low, it notes the size of the data that processes
// use, and measures again whenever free space has fallen further. Data that has grown by more than its allowance has
// its processes stopped. Those versions stay refused until the disk has room again, but a new one may run, so that its
// owner can ship a fix or a clean-up.
//
// Servers that share a volume each watch the processes that they hold, and so all let go of the same one.
type Watcher struct {
	runner.Runner
	// usage measures the disk.
	usage     func() (Usage, error)
	measuring chan struct{}

	mu sync.Mutex
	// running holds the processes that use each set of data.
	running map[dataKey]map[*watched]bool
	// growth and refused are emptied whenever the disk has room. Growth outlives processes, or an app that wakes,
	// writes and sleeps would never be caught. refused holds the names of the versions that were stopped.
	growth  map[dataKey]*growth
	refused map[string]bool
}

// growth is what is known of one set of data since the disk became low.
type growth struct {
	// smallest and latest are its sizes. They are valid once measured is set.
	smallest, latest int64
	measured         bool
	// underWay is set during a measure, and free is the most that the disk has had free since the last began.
	underWay bool
	free     uint64
}

// allowance is how much one set of data may grow on a low disk: half of what is still free, so a third of what there was.
// The least that it gets keeps ordinary apps running on a disk that something else has filled.
func allowance(disk Usage) int64 { return int64(max(disk.Free/2, disk.Reserve()/32)) }

// Watch wraps a runner whose volumes are on the guarded disk. Nothing is stopped until Run is called.
func (g Guard) Watch(r runner.Runner) *Watcher {
	return &Watcher{
		Runner: r, usage: g.Usage, measuring: make(chan struct{}, measuresAtOnce),
		running: map[dataKey]map[*watched]bool{}, growth: map[dataKey]*growth{}, refused: map[string]bool{},
	}
}

// Start implements runner.Runner.
func (w *Watcher) Start(ctx context.Context, spec runner.Spec) (runner.Process, error) {
	key := keyOf(spec)
	// Builds and the platform's own tasks are ended at the reserve, by whoever runs them.
	if key.names == "" || spec.Capture != "" || len(spec.Task) > 0 {
		return w.Runner.Start(ctx, spec)
	}
	w.mu.Lock()
	refused := spec.Name != "" && w.refused[spec.Name]
	w.mu.Unlock()
	if refused {
		return nil, ErrOutgrown
	}
	started, err := w.Runner.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	process := &watched{Process: started, spec: spec}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.running[key] == nil {
		w.running[key] = map[*watched]bool{}
	}
	w.running[key][process] = true
	go w.forgetWhenDone(key, process)
	return process, nil
}

func (w *Watcher) forgetWhenDone(key dataKey, process *watched) {
	<-process.Done()
	w.mu.Lock()
	defer w.mu.Unlock()
	if delete(w.running[key], process); len(w.running[key]) == 0 {
		delete(w.running, key)
	}
}

// Run watches the disk until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	for {
		wait := time.Second
		if disk, err := w.usage(); err == nil {
			w.look(ctx, disk)
			if disk.Free < 16<<30 { // From further off, nothing writes fast enough to matter.
				wait = pollInterval
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

// look starts the measures that are due. None waits for another to end, since a large tree takes long.
func (w *Watcher) look(ctx context.Context, disk Usage) *sync.WaitGroup {
	var measures sync.WaitGroup
	w.mu.Lock()
	defer w.mu.Unlock()
	if !disk.Low() {
		clear(w.growth)
		clear(w.refused)
		return &measures
	}
	for key, processes := range w.running {
		known := w.growth[key]
		if known == nil {
			known = new(growth)
			w.growth[key] = known
		}
		known.free = max(known.free, disk.Free)
		if known.underWay || known.measured && int64(known.free-disk.Free) < allowance(disk)/8 {
			continue
		}
		known.underWay, known.free = true, disk.Free
		for process := range processes { // Any one of them names the data.
			measures.Go(func() { w.measure(ctx, key, known, process.spec) })
			break
		}
	}
	return &measures
}

// measure stops the processes that use a set of data, if it has passed its allowance and is still growing.
func (w *Watcher) measure(ctx context.Context, key dataKey, known *growth, spec runner.Spec) {
	w.measuring <- struct{}{}
	size, sizeErr := sizeOf(ctx, w.Runner, spec)
	<-w.measuring
	disk, diskErr := w.usage()

	w.mu.Lock()
	defer w.mu.Unlock()
	if err := errors.Join(sizeErr, diskErr); err != nil {
		slog.Warn("measure data on a low disk", "owner", key.owner, "error", err)
		time.AfterFunc(5*time.Second, func() { w.retry(known) })
		return
	}
	if !known.measured || size < known.smallest {
		known.smallest = size
	}
	growing := size > known.latest
	known.latest, known.measured, known.underWay = size, true, false
	if !growing || size-known.smallest <= allowance(disk) || w.growth[key] != known {
		return
	}
	slog.Warn("stopped what was filling the disk", "owner", key.owner, "grown_mib", (size-known.smallest)>>20, "free_mib", disk.Free>>20)
	delete(w.growth, key)
	for process := range w.running[key] {
		w.refused[process.spec.Name] = true
		process.outgrown.Store(true)
		go process.Stop(0)
	}
}

func (w *Watcher) retry(known *growth) {
	w.mu.Lock()
	defer w.mu.Unlock()
	known.underWay = false
}

// watched is a process that tells, when it has ended, whether the Watcher stopped it.
type watched struct {
	runner.Process
	spec     runner.Spec
	outgrown atomic.Bool
}

func (p *watched) Exit() runner.Exit {
	exit := p.Process.Exit()
	if p.outgrown.Load() {
		exit.Fault = ErrOutgrown
	}
	return exit
}
