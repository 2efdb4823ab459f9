package bridge

import (
	"maps"
	"slices"
	"sync"
)

// request is one of the editor's requests that has no reply yet.
type request struct {
	id        string // as the editor spelled it
	listedFor string // for session/list: the folder, as JSON, that the agent's turns back into
	order     int
}

// pending holds the requests that are owed a reply. Whoever takes one out answers it, so each is answered once.
type pending struct {
	mu       sync.Mutex
	requests map[string]request
	added    int
}

func (p *pending) add(key string, asked request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.requests == nil {
		p.requests = map[string]request{}
	}
	p.added++
	asked.order = p.added
	p.requests[key] = asked
}

// settle takes out one request. An unknown key gives the zero request.
func (p *pending) settle(key string) request {
	p.mu.Lock()
	defer p.mu.Unlock()
	asked := p.requests[key]
	delete(p.requests, key)
	return asked
}

// settleAll takes out every request, oldest first.
func (p *pending) settleAll() []request {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := slices.SortedFunc(maps.Values(p.requests), func(a, b request) int { return a.order - b.order })
	clear(p.requests)
	return all
}

// count returns how many requests are waiting, and how many there have ever been.
func (p *pending) count() (waiting, ever int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.requests), p.added
}
