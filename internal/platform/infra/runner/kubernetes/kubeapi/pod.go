package kubeapi

// Pod is what the runner reads of a pod with one container.
type Pod struct {
	Metadata Metadata
	Spec     struct{ NodeName string }
	Status   struct {
		Reason, Message, PodIP string
		Conditions             []struct{ Type, Status, Message string }
		ContainerStatuses      []Container
	}
}

// Container is one run of a pod's container. Each restart has a new id.
type Container struct {
	ContainerID      string
	State, LastState struct {
		Running    *struct{}
		Waiting    *struct{ Reason, Message string }
		Terminated *Termination
	}
}

// Termination says how a container ended.
type Termination struct {
	ContainerID, Reason, Message string
	ExitCode                     int
}

// Container returns the pod's container, which is blank until the pod is on a node.
func (p Pod) Container() Container {
	if len(p.Status.ContainerStatuses) == 0 {
		return Container{}
	}
	return p.Status.ContainerStatuses[0]
}

// Unplaced reports whether the scheduler has found no node for the pod, and why.
func (p Pod) Unplaced() (why string, unplaced bool) {
	for _, condition := range p.Status.Conditions {
		if condition.Type == "PodScheduled" && condition.Status == "False" {
			return condition.Message, true
		}
	}
	return "", false
}

// Reachable reports whether the pod runs, has an address, and is not being removed.
func (p Pod) Reachable() bool {
	return p.Container().State.Running != nil && p.Status.PodIP != "" && p.Metadata.DeletionTimestamp == ""
}
