package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/kubernetes/kubeapi"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/kubernetes/pod"
	"github.com/ghosty/ghosty/internal/problem"
)

// exitKilled is the status of a command whose pod went without a word.
const exitKilled = 137

// workload is one server's hold on a Deployment or a Job. It implements runner.Process.
//
// It lasts while the command runs in any of its pods: Kubernetes replaces the others, and each new one is linked.
type workload struct {
	*plan
	runner   *Runner
	object   kubeapi.Metadata
	services []*serviceListener
	turn     atomic.Uint32
	printing sync.Mutex
	// blocked, which only await uses, is set once another pod has kept this one's from being placed.
	blocked bool

	// linking ends once no further pod is to be linked.
	linking     context.Context
	stopLinking context.CancelFunc
	followers   sync.WaitGroup

	mu sync.Mutex
	// followed holds the ids of the containers that have or had a follower.
	followed map[string]bool
	replicas []*replica
	ran      bool
	// exposedSince is set while a pod waits for the network policy.
	exposedSince time.Time
	// othersHold is set if a pod went on running for another server when this one left.
	othersHold bool
	exit       runner.Exit

	done chan struct{}
}

func (r *Runner) newWorkload(p *plan, object kubeapi.Metadata) *workload {
	w := &workload{plan: p, runner: r, object: object, followed: map[string]bool{}, done: make(chan struct{})}
	w.linking, w.stopLinking = context.WithCancel(r.ctx)
	for _, service := range p.Services {
		w.services = append(w.services, listenFor(service))
	}
	context.AfterFunc(w.linking, r.pods.Observe(object.Labels[runLabel], w.followPods))
	context.AfterFunc(w.linking, w.finish)
	w.followPods()
	return w
}

func (w *workload) pods() []kubeapi.Pod { return w.runner.pods.Group(w.object.Labels[runLabel]) }

// followPods gives each running container a follower.
func (w *workload) followPods() {
	pods := w.pods()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, each := range pods {
		container := each.Container()
		// The crash of a lone replica must end the workload, and not be hidden by the container's restart.
		hidesCrash := w.ran && w.Replicas == 1 && container.LastState.Terminated != nil
		if each.Reachable() && !w.followed[container.ContainerID] && !hidesCrash && w.linking.Err() == nil {
			w.followed[container.ContainerID] = true
			w.followers.Go(func() { w.follow(each) })
		}
	}
}

// follow keeps a link to one container until its command has ended, or this server has left it.
func (w *workload) follow(target kubeapi.Pod) {
	linked := false
	for {
		if replica, err := w.link(target); err == nil {
			linked = true
			if exit, ended := replica.relay(); ended {
				w.ended(exit)
				return
			}
		}
		if exit, ended := w.runner.endOf(target); ended {
			// A Job has no other pod, whether or not this one was ever reached.
			if linked || w.kind == kubeapi.Jobs {
				w.ended(exit)
			}
			return
		}
		select {
		case <-w.linking.Done():
			if linked {
				w.ended(runner.Exit{Code: exitKilled})
			}
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// endOf asks Kubernetes what became of a container whose PID 1 could not say, as when both were killed for memory.
func (r *Runner) endOf(earlier kubeapi.Pod) (exit runner.Exit, ended bool) {
	now, exists := r.pods.Latest(earlier)
	id, container := earlier.Container().ContainerID, now.Container()
	for _, end := range []*kubeapi.Termination{container.State.Terminated, container.LastState.Terminated} {
		if end != nil && end.ContainerID == id && end.Reason == "OOMKilled" {
			return runner.Exit{Code: exitKilled, OutOfMemory: true}, true
		}
	}
	if !exists || now.Metadata.DeletionTimestamp != "" || now.Status.Reason == "Evicted" {
		return runner.Exit{Code: exitKilled, Fault: evicted(now.Status.Message)}, true
	}
	return runner.Exit{Code: exitKilled}, !now.Reachable() || container.ContainerID != id
}

// ended takes the end of one replica, which is the workload's if no other is linked.
func (w *workload) ended(exit runner.Exit) {
	w.mu.Lock()
	w.exit, w.ran = exit, true
	if len(w.replicas) == 0 {
		w.stopLinking()
	}
	w.mu.Unlock()
	switch {
	case w.linking.Err() != nil, exit.Fault != nil:
	case exit.OutOfMemory:
		w.note("One replica used more than its %d MB of memory, and will be replaced.", w.Limits.MemoryMB)
	default:
		w.note("One replica stopped (exit status %d), and will be replaced.", exit.Code)
	}
}

// evicted is the fault of a command that Kubernetes ended, with any reason that it gave.
func evicted(reason string) *problem.Problem {
	reason = cmp.Or(reason, "That happens when a machine is serviced, lost or short of room.")
	return &problem.Problem{
		Cause: "The cluster ended the app's pod. " + strings.TrimSpace(reason),
		Next:  "A running app starts again by itself. If this stopped a deploy, run `ghosty redeploy`.",
	}
}

// finish runs once linking has stopped, and waits for the replicas to end or be left.
func (w *workload) finish() {
	defer close(w.done)
	w.followPods() // Having taken the lock, it leaves no follower still to be added.
	w.followers.Wait()
	for _, service := range w.services {
		service.Close()
	}
	// A server that never got to hold a running pod cannot know that no other does.
	unknown := w.kind == kubeapi.Deployments && !w.ran && slices.ContainsFunc(w.pods(), kubeapi.Pod.Reachable)
	if w.othersHold || unknown {
		return
	}
	if err := w.runner.api.Delete(context.Background(), w.kind, w.object); err != nil {
		slog.Warn("delete "+w.kind.Kind, "name", w.name, "error", err)
	}
}

func (w *workload) linked() []*replica {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.replicas)
}

func (w *workload) hasRun() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ran
}

func (w *workload) print(to io.Writer, text []byte) {
	if to != nil && len(text) > 0 {
		w.printing.Lock()
		defer w.printing.Unlock()
		to.Write(text)
	}
}

// note adds a line of the platform's own to the command's output.
func (w *workload) note(format string, args ...any) {
	w.print(w.Stderr, fmt.Appendf(nil, logs.NoteMark+format+"\n", args...))
}

func (w *workload) Port() int { return (&runner.Listeners{Env: w.command.Env}).Port() }

// Ports lists those that every replica listens on.
func (w *workload) Ports(ctx context.Context) (common []int, err error) {
	for i, replica := range w.linked() {
		ports, err := ask[[]int](ctx, replica, pod.Request{Verb: pod.Ports})
		if err != nil {
			return nil, err
		}
		if i == 0 {
			common = ports
		}
		common = slices.DeleteFunc(slices.Clone(common), func(port int) bool { return !slices.Contains(ports, port) })
	}
	return common, nil
}

func (w *workload) Memory() (total int64) {
	for _, replica := range w.linked() {
		total += replica.memory.Load()
	}
	return total
}

// Activity leaves out a replica that does not answer in time.
func (w *workload) Activity() (total runner.Activity) {
	ctx, cancel := context.WithTimeout(w.linking, 2*time.Second)
	defer cancel()
	for _, replica := range w.linked() {
		activity, _ := ask[runner.Activity](ctx, replica, pod.Request{Verb: pod.Activity})
		total.Processor += activity.Processor
		total.IO += activity.IO
	}
	return total
}

// Stop ends the command only where this server is the last to hold it.
func (w *workload) Stop(grace time.Duration) {
	w.mu.Lock()
	w.stopLinking()
	w.mu.Unlock()
	for _, replica := range w.linked() {
		go replica.leave(grace)
	}
	<-w.done
}

func (w *workload) Done() <-chan struct{} { return w.done }

func (w *workload) Exit() runner.Exit {
	<-w.done
	return w.exit
}

// Refused is empty: a network policy drops what it blocks without a word.
func (w *workload) Refused() []string { return nil }
