package routing

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ghosty/ghosty/internal/platform/hosting/supervisor"
	"github.com/ghosty/ghosty/internal/platform/infra/diskspace"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// A worker has no port to check. A new one has started once it has lasted for leastTrial and has stopped computing,
// as it does when its code is loaded, or else once it has lasted for longestTrial.
const (
	leastTrial   = 3 * time.Second
	longestTrial = 15 * time.Second
	trialPoll    = time.Second
)

// portless is the part of a supervisor.Program that a process has no use for if it serves no requests.
type portless struct{}

func (portless) Scheduler(context.Context) string { return "" }
func (portless) Stalled() time.Duration           { return 0 }
func (portless) Healthy(context.Context) bool     { return true }

// workerProcess is one run of a worker, as a supervisor.Program.
type workerProcess struct {
	Version
	portless
	unkeptFiles
	set  *workerSet
	name string
	// deployLog is set for a new version's first run.
	deployLog io.Writer

	output  *logs.Capture
	process runner.Process
}

func (p *workerProcess) MemoryMB() int { return p.Config().MemoryMB }

// Launch gives the spec no name, so that the process belongs to this server alone and ends with it.
func (p *workerProcess) Launch(ctx context.Context) (runner.Process, error) {
	site := p.set.site
	spec, err := site.sites.Spec(ctx, p.Version, p.Release().Workers[p.name])
	if err != nil {
		return nil, err
	}
	if p.output, err = site.sites.Capture(ctx, p.Version, p.name, p.deployLog); err != nil {
		return nil, err
	}
	spec.Stdout, spec.Stderr = p.output, p.output
	p.watchUnkept(site, spec, p.output.Redactor)
	ctx = diskspace.AsVersion(ctx, fmt.Sprint(p.Deploy.ID, "-", p.Deploy.Attempt, "-", p.set.generation))
	if p.process, err = site.sites.Runner.Start(ctx, spec); err != nil {
		p.output.Close()
		return nil, fmt.Errorf("start worker: %w", err)
	}
	if p.name != p.Workers()[0] {
		return p.process, nil
	}
	return firstWorker{p.process, runner.CountServices(p.process, spec.Services), site}, nil
}

// firstWorker counts the memory of the app's database while no web process does.
type firstWorker struct {
	runner.Process
	withServices runner.Process
	site         *Site
}

func (w firstWorker) Memory() int64 {
	if web := w.site.service.Current(); web != nil {
		if _, counts := web.Workload.(*webProcess); counts {
			return w.Process.Memory()
		}
	}
	return w.withServices.Memory()
}

// AwaitReady returns at once for a version that has passed its trial before.
func (p *workerProcess) AwaitReady(ctx context.Context, _ time.Duration) error {
	if p.deployLog == nil {
		return nil
	}
	for began, before := time.Now(), p.process.Activity(); ; {
		select {
		case <-p.process.Done():
			return p.startFailure()
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(trialPoll):
		}
		now, lasted := p.process.Activity(), time.Since(began)
		now.IO = before.IO
		if lasted >= longestTrial || lasted >= leastTrial && !now.WorkedSince(before, trialPoll) {
			return nil
		}
		before = now
	}
}

func (p *workerProcess) startFailure() *store.Failure {
	failure := supervisor.ExitFailure(p.process, store.StageStart, p.MemoryMB())
	if p.process.Exit().OK() {
		failure.Cause = "The app ran to its end and exited, but a worker must keep running."
		failure.Next = `Make it keep running, or make it a routine with a "command" if it is a job that ends. Then deploy again.`
	}
	blameWorker(failure, p.name)
	return failure
}

// blameWorker makes a failure of the app's process that of one worker.
func blameWorker(failure *store.Failure, name string) {
	failure.Worker = name
	if rest, found := strings.CutPrefix(failure.Cause, "The app "); found {
		failure.Cause = fmt.Sprintf("The worker %q %s", name, rest)
	}
}

func (p *workerProcess) Stop(grace time.Duration) {
	p.process.Stop(grace)
	p.output.Close()
}
