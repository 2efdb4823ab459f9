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

// PodWatch follows the pods that match a selector, grouped by the value of one label.
type PodWatch struct {
	client          *Client
	path, groupedBy string

	mu     sync.Mutex
	groups map[string]map[string]Pod
	// observers holds, for each group, whom to tell of a change.
	observers map[string][]*func()
}

// WatchPods lists pods, then follows them until the context ends.
func (c *Client) WatchPods(ctx context.Context, selector, groupedBy string) (*PodWatch, error) {
	p := &PodWatch{
		client: c, path: c.path(Pods) + "?labelSelector=" + url.QueryEscape(selector),
		groupedBy: groupedBy, observers: map[string][]*func(){},
	}
	version, err := p.list(ctx)
	if err != nil {
		return nil, fmt.Errorf("list pods: %w", err)
	}
	go p.follow(ctx, version)
	return p, nil
}

// Group returns the pods whose label has this value.
func (p *PodWatch) Group(value string) []Pod {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Values(p.groups[value]))
}

// Groups returns the values that the label has.
func (p *PodWatch) Groups() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Keys(p.groups))
}

// Find returns any pod that matches.
func (p *PodWatch) Find(matches func(Pod) bool) (Pod, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, group := range p.groups {
		for _, pod := range group {
			if matches(pod) {
				return pod, true
			}
		}
	}
	return Pod{}, false
}

// Latest returns a pod as it is now, if it still exists.
func (p *PodWatch) Latest(pod Pod) (Pod, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	latest, exists := p.groups[pod.Metadata.Labels[p.groupedBy]][pod.Metadata.UID]
	return latest, exists
}

// Observe calls changed, which must not block, whenever a group's pods may have changed, until stop is called.
func (p *PodWatch) Observe(group string, changed func()) (stop func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.observers[group] = append(p.observers[group], &changed)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.observers[group] = slices.DeleteFunc(p.observers[group], func(other *func()) bool { return other == &changed })
		if len(p.observers[group]) == 0 {
			delete(p.observers, group)
		}
	}
}

func (p *PodWatch) announce(groups ...string) {
	for _, group := range groups {
		p.mu.Lock()
		observers := slices.Clone(p.observers[group])
		p.mu.Unlock()
		for _, changed := range observers {
			(*changed)()
		}
	}
}

func (p *PodWatch) follow(ctx context.Context, version string) {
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

func (p *PodWatch) list(ctx context.Context) (version string, err error) {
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
	p.groups = map[string]map[string]Pod{}
	for _, pod := range list.Items {
		p.record(pod, true)
	}
	observed := slices.Collect(maps.Keys(p.observers))
	p.mu.Unlock()
	p.announce(observed...)
	return list.Metadata.ResourceVersion, nil
}

// watch always ends with an error, if only that the API server has closed the stream, as it does about hourly.
func (p *PodWatch) watch(ctx context.Context, version string) error {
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
		p.announce(event.Object.Metadata.Labels[p.groupedBy])
	}
}

// record needs the lock.
func (p *PodWatch) record(pod Pod, exists bool) {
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
