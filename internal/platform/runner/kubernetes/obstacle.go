package kubernetes

import (
	"slices"

	"github.com/ghosty/ghosty/internal/platform/runner"
)

// obstacle says why the command does not run, and whether waiting is of no use. A cluster may yet grow to make room.
func (w *workload) obstacle() (obstacle *runner.Refusal, lasting bool) {
	if waited := w.exposedFor(); waited > 0 {
		return ErrOpenNetwork, waited > policyWait
	}
	pods := w.pods()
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
