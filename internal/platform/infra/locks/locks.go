// Package locks is the platform's keyed lock: within one server, or among those that share a PostgreSQL database.
package locks

import (
	"context"
	"sync"
)

// Set holds locks by name. Its zero value locks within this process only; Connect returns one that servers share.
// A server that dies gives up its locks.
type Set struct {
	mu sync.Mutex
	// held has a channel for each lock of this process, closed when it is released.
	held map[key]chan struct{}
	// shared is nil for a server that is alone.
	shared *session
}

// key is a name, and which of its holders. Lock only ever uses number 0.
type key struct {
	name   string
	number int
}

// Lock waits until no one else holds the name. Do the work under held: it ends with ctx, at unlock, and with
// ErrLost if another server may have the lock by now. Unlock may be called more than once.
func (s *Set) Lock(ctx context.Context, name string) (held context.Context, unlock func(), err error) {
	k := key{name: name}
	for released := s.claim(k); released != nil; released = s.claim(k) {
		select {
		case <-released:
		case <-ctx.Done():
			return nil, nil, context.Cause(ctx)
		}
	}
	held, end := context.WithCancelCause(ctx)
	unlock = s.releaser(k, end)
	if err := s.shared.wait(ctx, k, end); err != nil {
		unlock()
		return nil, nil, err
	}
	return held, unlock, nil
}

// Join never waits: it becomes one more holder of the name, with the lowest number that no other has.
func (s *Set) Join(name string) (number int, leave func(), err error) {
	for ; ; number++ {
		k := key{name, number}
		if s.claim(k) != nil {
			continue
		}
		leave = s.releaser(k, func(error) {})
		taken, err := s.shared.try(k, func(error) {})
		if taken {
			return number, leave, nil
		}
		if leave(); err != nil {
			return 0, nil, err
		}
	}
}

// Holders counts those who hold a name, and how many of them are on other servers.
func (s *Set) Holders(name string) (all, elsewhere int, err error) {
	elsewhere, err = s.shared.others(name)
	s.mu.Lock()
	defer s.mu.Unlock()
	for k := range s.held {
		if k.name == name {
			all++
		}
	}
	return all + elsewhere, elsewhere, err
}

// claim takes a key within this process and returns nil, or else returns what to wait for.
func (s *Set) claim(k key) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if released, taken := s.held[k]; taken {
		return released
	}
	if s.held == nil {
		s.held = map[key]chan struct{}{}
	}
	s.held[k] = make(chan struct{})
	return nil
}

func (s *Set) releaser(k key, end context.CancelCauseFunc) func() {
	return sync.OnceFunc(func() {
		end(nil)
		s.shared.release(k)
		s.mu.Lock()
		defer s.mu.Unlock()
		close(s.held[k])
		delete(s.held, k)
	})
}
