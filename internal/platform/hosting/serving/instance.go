package serving

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/ghosty/ghosty/internal/platform/hosting/proxy"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/static"
)

const (
	// After a switch, WebSockets and event streams to the old version last for streamGrace, and other requests for LongestDrain.
	streamGrace  = 30 * time.Second
	LongestDrain = 10 * time.Minute
	// stopGrace is the time between asking a process to end and killing it.
	stopGrace = 10 * time.Second
)

// Instance is a version that is ready to answer: a process, or a static site's open files.
type Instance struct {
	sites   *Sites
	site    *Site
	version Version
	// generation is the environment's, from before the version was given its data.
	generation int
	startedAt  time.Time
	output     *logs.Capture

	process runner.Process
	port    int
	proxy   *proxy.Proxy

	files  runner.Files
	static http.Handler

	// inFlight is guarded by the site's lock. requests counts the same, for waiting on.
	inFlight int
	requests sync.WaitGroup
	// streams ends when the instance's WebSockets and event streams must.
	streams    context.Context
	cutStreams context.CancelFunc
	stopping   sync.Once
}

// Start runs a new version beside the current one, and returns once it is healthy. Until it is passed to Switch it
// gets no traffic, and what it prints goes to log. A fault of the app is a *store.Failure.
func (s *Sites) Start(ctx context.Context, version Version, log io.Writer) (*Instance, error) {
	environment, err := s.DB.Environment(ctx, version.Key())
	if err != nil {
		return nil, fmt.Errorf("find environment: %w", err)
	}
	return s.start(ctx, version, environment, log)
}

// start is a wake if it is given no deploy's log.
func (s *Sites) start(ctx context.Context, version Version, environment store.Environment, deployLog io.Writer) (*Instance, error) {
	site := s.Find(version.Deploy.AppID, version.Deploy.Preview)
	if site == nil {
		return nil, ErrNotDeployed
	}
	instance := &Instance{sites: s, site: site, version: version, generation: environment.Generation}
	instance.streams, instance.cutStreams = context.WithCancel(context.Background())
	if version.Release().Start == "" {
		if err := instance.openFiles(ctx); err != nil {
			return nil, err
		}
		return instance, nil
	}

	leave, err := s.starts.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	if err := instance.launch(ctx, deployLog); err != nil {
		return nil, err
	}
	// A version that is only waking has passed the default check before, and the waiting request is as good a one.
	mustProbe := deployLog != nil || version.Config().HealthCheck != ""
	if instance.port, err = instance.awaitHealthy(ctx, environment.Port, mustProbe); err != nil {
		instance.process.Stop(0)
		instance.Stop()
		return nil, err
	}
	return instance, nil
}

func (i *Instance) openFiles(ctx context.Context) (err error) {
	release := i.version.Release()
	if i.files, err = i.sites.Runner.OpenLayers(ctx, i.version.Deploy.AppID, release.Layers...); err != nil {
		return fmt.Errorf("open static site: %w", err)
	}
	root, err := fs.Sub(i.files, release.Static)
	if err != nil {
		i.files.Close()
		return fmt.Errorf("open static folder: %w", err)
	}
	i.static, i.startedAt = static.New(root, release.SinglePage), time.Now()
	i.sites.track(i)
	return nil
}

func (i *Instance) launch(ctx context.Context, deployLog io.Writer) error {
	spec, err := i.sites.Spec(ctx, i.version)
	if err != nil {
		return err
	}
	// The version's own secrets may have been changed in the store since it was given them.
	redactor, err := i.sites.Secrets.RedactorWith(ctx, i.version.Deploy.AppID, i.version.Secrets)
	if err != nil {
		return err
	}
	i.output = i.sites.Logs.Capture(logs.Output(i.version.Deploy.AppID, i.version.Deploy.Preview), redactor, deployLog)
	spec.Stdout, spec.Stderr = i.output, i.output
	// It must not join what another server still runs for an earlier attempt at the deploy, or on data since replaced.
	spec.Name = fmt.Sprint(i.version.Deploy.ID, "-", i.version.Deploy.Attempt, "-", i.generation)
	if i.version.Deploy.Preview == "" {
		spec.Replicas = i.version.Config().Replicas
	}
	if i.process, err = i.sites.Runner.Start(ctx, spec); err != nil {
		i.output.Close()
		return fmt.Errorf("start app: %w", err)
	}
	i.proxy = proxy.New(func(ctx context.Context) (net.Conn, error) { return i.process.Dial(ctx, i.port) })
	i.startedAt = time.Now()
	i.sites.track(i)
	return nil
}

func (i *Instance) serve(w http.ResponseWriter, r *http.Request) error {
	if i.static != nil {
		i.static.ServeHTTP(w, r)
		return nil
	}
	if r.Header.Get("Upgrade") != "" || strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(i.streams, cancel)()
		r = r.WithContext(ctx)
	}
	return i.proxy.Serve(w, r)
}

// retire stops an instance that gets no more requests, once it has answered those it has.
func (i *Instance) retire() {
	defer time.AfterFunc(streamGrace, i.cutStreams).Stop()
	i.drain(LongestDrain)
	i.Stop()
}

func (i *Instance) drain(limit time.Duration) {
	drained := make(chan struct{})
	go func() {
		i.requests.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-time.After(limit):
	}
}

// Stop ends the instance, and returns when it has ended.
func (i *Instance) Stop() {
	i.stopping.Do(func() {
		i.cutStreams()
		if i.process == nil {
			i.files.Close()
		} else {
			i.proxy.Close()
			i.process.Stop(stopGrace)
			i.output.Close()
		}
		i.sites.forget(i)
	})
}

func (i *Instance) memory() int64 {
	if i == nil || i.process == nil {
		return 0
	}
	return i.process.Memory()
}
