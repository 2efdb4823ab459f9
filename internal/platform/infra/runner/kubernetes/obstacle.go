package kubernetes

import (
	"fmt"

	"github.com/ghosty/ghosty/internal/platform/infra/runner/kubernetes/kubeapi"
	"github.com/ghosty/ghosty/internal/problem"
)

// clusterFault describes a failure that only the cluster's administrator can mend.
func clusterFault(format string, args ...any) *problem.Problem {
	return &problem.Problem{
		Cause: fmt.Sprintf(format, args...) + ". The app's code is not the cause.",
		Next:  "Show this to the server's administrator, then run `ghosty redeploy`.",
	}
}

// obstacle says why the command does not run, and whether waiting is of no use. A cluster may yet grow to make room.
func (w *workload) obstacle() (obstacle *problem.Problem, lasting bool) {
	if waited := w.exposedFor(); waited > 0 {
		return ErrOpenNetwork, waited > policyWait
	}
	pods := w.pods()
	for _, each := range pods {
		if fault := w.containerFault(each.Container()); fault != nil {
			return fault, true
		}
	}
	for _, each := range pods {
		if why, unplaced := each.Unplaced(); unplaced {
			return w.placementFault(why), false
		}
	}
	switch {
	case len(pods) == 0:
		return clusterFault("The cluster made no pod for the app, as when a quota or a policy forbids it"), false
	case pods[0].Container().State.Waiting != nil:
		return clusterFault("The pod %s is still pulling its image or mounting its volume", pods[0].Metadata.Name), false
	}
	return clusterFault("The pod %s did not start, or the server cannot reach it", pods[0].Metadata.Name), false
}

func (w *workload) containerFault(container kubeapi.Container) *problem.Problem {
	if end := container.State.Terminated; end != nil && end.Reason == "StartError" {
		return clusterFault("The cluster cannot start the app's container: %s", end.Message)
	}
	switch waiting := container.State.Waiting; {
	case waiting == nil:
	case waiting.Reason == "CreateContainerConfigError":
		return clusterFault("The cluster cannot give the app's container its files: %s", waiting.Message)
	case waiting.Reason == "ImagePullBackOff" && w.pushFailure != nil:
		return clusterFault("The registry does not take the app's image, for a reason that is in the server's log")
	case waiting.Reason == "ImagePullBackOff", waiting.Reason == "InvalidImageName":
		return clusterFault("The cluster cannot pull the app's image: %s", waiting.Message)
	}
	return nil
}

func (w *workload) placementFault(why string) *problem.Problem {
	if earlier, lingers := w.lingeringPod(); lingers {
		w.blocked = true
		return clusterFault("The app's data may still be open in the pod %s, which does not end. If its node %s is gone for good, delete the node",
			earlier.Metadata.Name, earlier.Spec.NodeName)
	}
	return &problem.Problem{
		Cause: "No machine in the cluster can take the app: " + why,
		Next:  "Lower memoryMB or replicas in app.config.json, or ask the server's administrator for more room. Then deploy again.",
	}
}

// lingeringPod finds a pod that is being removed, and until then ties this workload's to its node.
func (w *workload) lingeringPod() (kubeapi.Pod, bool) {
	if !w.oneMachine {
		return kubeapi.Pod{}, false
	}
	return w.runner.pods.Find(func(other kubeapi.Pod) bool {
		return other.Metadata.Labels[pinnedLabel] == w.Owner && other.Metadata.DeletionTimestamp != "" && other.Spec.NodeName != ""
	})
}

// wasUnblocked reports that the pod which kept this workload's from being placed has gone, and that a new one should be
// made. The scheduler may not look at the waiting one again for five minutes.
func (w *workload) wasUnblocked() bool {
	if !w.blocked {
		return false
	}
	_, lingers := w.lingeringPod()
	return !lingers
}
