package kubernetes

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/runner/kubernetes/kubeapi"
	"github.com/ghosty/ghosty/internal/platform/infra/runner/kubernetes/pod"
)

// sweep deletes the Deployments whose servers all died. Kubernetes itself clears away such Jobs.
func (r *Runner) sweep() {
	r.images.Digests.Prune()
	for {
		select {
		case <-r.ctx.Done():
			return
		case <-time.After(5 * time.Second):
		}
		for _, run := range r.pods.Groups() {
			if err := r.deleteIfAbandoned(run); err != nil && r.ctx.Err() == nil {
				slog.Warn("delete an abandoned app", "error", err)
			}
		}
	}
}

func (r *Runner) deleteIfAbandoned(run string) error {
	var name string
	for _, each := range r.pods.Group(run) {
		if each.Reachable() {
			return nil
		}
		container := each.Container()
		end := cmp.Or(container.State.Terminated, container.LastState.Terminated)
		if end != nil && end.ExitCode == pod.ExitAbandoned {
			name = each.Metadata.Labels[nameLabel]
		}
	}
	if name == "" {
		return nil
	}
	deployment, err := r.find(r.ctx, kubeapi.Deployments, name)
	if err != nil || deployment.Labels[runLabel] != run {
		return err
	}
	return r.api.Delete(r.ctx, kubeapi.Deployments, deployment)
}
