package kubeapi

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"
)

// Pod is what the runner reads of a pod with one container.
type Pod struct {
	Metadata Metadata
	Status   struct {
		Phase, Message, PodIP string
		Conditions            []struct{ Type, Status, Message string }
		ContainerStatuses     []Container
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

// Reachable reports whether the pod runs, has an address, and is not being removed.
func (p Pod) Reachable() bool {
	return p.Container().State.Running != nil && p.Status.PodIP != "" && p.Metadata.DeletionTimestamp == ""
}

// Pods follows the pods that match a selector, grouped by the value of one label.
type Pods struct {
	client          *Client
	path, groupedBy string

	mu     sync.Mutex
	groups map[string]map[string]Pod
}

// WatchPods lists pods, then follows them until the context ends.
func (c *Client) WatchPods(ctx context.Context, selector, groupedBy string) (*Pods, error) {
	p := &Pods{client: c, groupedBy: groupedBy, path: "/api/v1/namespaces/" + c.namespace + "/pods?labelSelector=" + url.QueryEscape(selector)}
	version, err := p.list(ctx)
	if err != nil {
		return nil, fmt.Errorf("list pods: %w", err)
	}
	go p.follow(ctx, version)
	return p, nil
}

// Group returns the pods whose label has this value.
func (p *Pods) Group(value string) []Pod {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Values(p.groups[value]))
}

// Groups returns the values that the label has.
func (p *Pods) Groups() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Keys(p.groups))
}

// Latest returns a pod as it is now, if it still exists.
func (p *Pods) Latest(pod Pod) (Pod, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	latest, exists := p.groups[pod.Metadata.Labels[p.groupedBy]][pod.Metadata.UID]
	return latest, exists
}

func (p *Pods) follow(ctx context.Context, version string) {
	for {
		err := p.watch(ctx, version)
		for err != nil {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
			}
			if version, err = p.list(ctx); err != nil && ctx.Err() == nil {
				slog.Warn("list pods", "error", err)
			}
		}
	}
}

func (p *Pods) list(ctx context.Context) (version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout)
	defer cancel()
	answer, err := p.client.open(ctx, http.MethodGet, p.path, nil)
	if err != nil {
		return "", err
	}
	defer answer.Close()
	var list struct {
		Metadata Metadata
		Items    []Pod
	}
	if err := json.NewDecoder(answer).Decode(&list); err != nil {
		return "", err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.groups = map[string]map[string]Pod{}
	for _, pod := range list.Items {
		p.record(pod, true)
	}
	return list.Metadata.ResourceVersion, nil
}

// watch always ends with an error, if only that the API server has closed the stream, as it does about hourly.
func (p *Pods) watch(ctx context.Context, version string) error {
	answer, err := p.client.open(ctx, http.MethodGet, p.path+"&watch=true&resourceVersion="+version, nil)
	if err != nil {
		return err
	}
	defer answer.Close()
	for events := json.NewDecoder(answer); ; {
		var event struct {
			Type   string
			Object Pod
		}
		// An event of type ERROR holds a status that is a string, and so fails here.
		if err := events.Decode(&event); err != nil {
			return err
		}
		p.mu.Lock()
		p.record(event.Object, event.Type != "DELETED")
		p.mu.Unlock()
	}
}

// record needs the lock.
func (p *Pods) record(pod Pod, exists bool) {
	group := pod.Metadata.Labels[p.groupedBy]
	if p.groups[group] == nil {
		p.groups[group] = map[string]Pod{}
	}
	if exists {
		p.groups[group][pod.Metadata.UID] = pod
	} else if delete(p.groups[group], pod.Metadata.UID); len(p.groups[group]) == 0 {
		delete(p.groups, group)
	}
}
