package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/ghosty/ghosty/internal/platform/runner"
	"github.com/ghosty/ghosty/internal/platform/runner/kubernetes/kubeapi"
)

const (
	// glance is how often a start looks at its pods, in memory, and recheck how often it asks the API for its object.
	glance  = 10 * time.Millisecond
	recheck = 500 * time.Millisecond
	// stragglerWait is how long the first replica waits for the others before the app starts without them.
	stragglerWait = 30 * time.Second
)

// errVanished means that another server deleted the Deployment just as this one joined it.
var errVanished = errors.New("the app was stopped while it was starting")

// launch makes or joins a plan's object, and returns once its command runs.
func (r *Runner) launch(ctx context.Context, p *plan) (runner.Process, error) {
	deadline := time.Now().Add(r.options.Patience)
	for {
		found, made, err := r.findOrMake(ctx, p)
		if err != nil {
			return nil, err
		}
		w := r.newWorkload(p, found)
		wanted := 1
		if made {
			wanted = p.Replicas
		}
		if err = w.await(ctx, wanted, deadline); err == nil {
			return w, nil
		}
		w.Stop(0)
		if !errors.Is(err, errVanished) {
			return nil, err
		}
	}
}

// find returns blank metadata if there is no such object.
func (r *Runner) find(ctx context.Context, kind kubeapi.Resource, name string) (kubeapi.Metadata, error) {
	found, err := r.api.Get(ctx, kind, name)
	if err != nil && !kubeapi.HasStatus(err, http.StatusNotFound) {
		return found, fmt.Errorf("find %s: %w", kind.Kind, err)
	}
	return found, nil
}

func (r *Runner) findOrMake(ctx context.Context, p *plan) (found kubeapi.Metadata, made bool, err error) {
	for {
		if found, err = r.find(ctx, p.kind, p.name); err != nil || found.UID != "" {
			return found, false, err
		}
		imageName, err := r.pushImage(ctx, p)
		if err != nil {
			return found, false, err
		}
		metadata, spec := r.manifest(p, imageName)
		// An object that is made must be known to be, or nothing would delete it.
		if found, err = r.api.Create(context.WithoutCancel(ctx), p.kind, metadata, spec); err == nil {
			return found, true, nil
		} else if !kubeapi.HasStatus(err, http.StatusConflict) {
			return found, false, fmt.Errorf("create %s: %w", p.kind.Kind, err)
		}
	}
}

// await returns once the command runs in enough pods, or has run and ended.
func (w *workload) await(ctx context.Context, wanted int, deadline time.Time) error {
	firstUp, checked := time.Time{}, time.Now()
	for {
		pods := w.followPods()
		up := len(w.linked())
		if up > 0 && firstUp.IsZero() {
			firstUp = time.Now()
		}
		obstacle, lasting := obstacleOf(pods)
		switch {
		case up >= wanted, up > 0 && time.Since(firstUp) > stragglerWait:
			if up < wanted {
				w.print(w.Stderr, fmt.Appendf(nil, "[ghosty] Only %d of %d replicas have started. %s\n", up, wanted, obstacle.Problem))
			}
			go w.keepFollowing()
			return nil
		case up > 0:
		case lasting, time.Now().After(deadline):
			return obstacle
		case time.Since(checked) > recheck:
			if now, err := w.runner.find(ctx, w.kind, w.name); err == nil && now.UID != w.object.UID && !w.hasRun() {
				return errVanished
			}
			checked = time.Now()
		}
		select {
		case <-w.done:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(glance):
		}
	}
}

// obstacleOf says why pods do not run, and whether waiting is of no use. A cluster may yet grow to make room.
func obstacleOf(pods []kubeapi.Pod) (obstacle *runner.Refusal, lasting bool) {
	const (
		notTheApp = " The app's code is not the cause."
		tell      = "Show this to the server's administrator, then run `ghosty redeploy`."
	)
	for _, each := range pods {
		state := each.Container().State
		if waiting := state.Waiting; waiting != nil && slices.Contains([]string{"ImagePullBackOff", "InvalidImageName"}, waiting.Reason) {
			return &runner.Refusal{Problem: "The cluster cannot pull the app's image: " + waiting.Message + "." + notTheApp, Fix: tell}, true
		}
		if end := state.Terminated; end != nil && end.Reason == "StartError" {
			return &runner.Refusal{Problem: "The cluster cannot start the app's container: " + end.Message + "." + notTheApp, Fix: tell}, true
		}
		for _, condition := range each.Status.Conditions {
			if condition.Type == "PodScheduled" && condition.Status == "False" {
				obstacle = &runner.Refusal{
					Problem: "No machine in the cluster can take the app: " + condition.Message,
					Fix:     "Lower memoryMB or replicas in app.config.json, or ask the server's administrator for more room. Then deploy again.",
				}
			}
		}
	}
	switch {
	case obstacle != nil:
		return obstacle, false
	case len(pods) == 0:
		return &runner.Refusal{Problem: "The cluster made no pod for the app, as when a quota or a policy forbids it." + notTheApp, Fix: tell}, false
	case pods[0].Container().State.Waiting != nil:
		return &runner.Refusal{Problem: "The pod " + pods[0].Metadata.Name + " is still pulling its image or mounting its volume." + notTheApp, Fix: tell}, false
	}
	return &runner.Refusal{Problem: "The pod " + pods[0].Metadata.Name + " did not start, or the server cannot reach it." + notTheApp, Fix: tell}, false
}
