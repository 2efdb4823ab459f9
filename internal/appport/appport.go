// Package appport finds the port that an app serves on, which need not be the one in PORT.
package appport

import (
	"net/http"
	"slices"
	"time"
)

// settle is how long an unexpected port must wait, in case it is a debugger's or a metrics port that opened first.
const settle = 500 * time.Millisecond

// Search follows the ports of one start of an app.
type Search struct {
	// Expected are the ports to take as soon as one is open, the likeliest first.
	Expected  []int
	firstOpen time.Time
}

// Candidates returns those of the open ports that are worth trying now: an expected one alone, or after a while all.
func (s *Search) Candidates(open []int) (ports []int, expected bool) {
	if len(open) > 0 && s.firstOpen.IsZero() {
		s.firstOpen = time.Now()
	}
	for _, port := range s.Expected {
		if slices.Contains(open, port) {
			return []int{port}, true
		}
	}
	if time.Since(s.firstOpen) < settle {
		return nil, false
	}
	return open, false
}

// Answer is the outcome of one request to a port.
type Answer struct {
	Port int
	// Status is 0 if there was no HTTP answer.
	Status  int
	Healthy bool
}

// Best prefers a healthy port, and among those the one that serves a page over one that says 404.
func Best(ports []int, probe func(port int) Answer) (best Answer) {
	for _, port := range ports {
		next := probe(port)
		if next.Healthy && next.Status < http.StatusBadRequest {
			return next
		}
		if !best.Healthy && (next.Healthy || best.Status == 0) {
			best = next
		}
	}
	return best
}
