// Package ratelimit counts tries by key, in this server's memory.
package ratelimit

import (
	"net/netip"
	"sync"
	"time"
)

// Limit allows each key a number of tries in a window. All counts end with the window, which bounds their memory.
type Limit struct {
	tries  int
	window time.Duration

	mu     sync.Mutex
	counts map[string]int
	ends   time.Time
}

// New returns a limit of so many tries in each window.
func New(tries int, window time.Duration) *Limit { return &Limit{tries: tries, window: window} }

// Take counts a try, and reports whether it is allowed.
func (l *Limit) Take(key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); now.After(l.ends) {
		l.counts, l.ends = map[string]int{}, now.Add(l.window)
	}
	if l.counts[key] >= l.tries {
		return false
	}
	l.counts[key]++
	return true
}

// Network names where an address is. One subscriber holds a whole /64 of IPv6, and a computer has two loopback addresses.
func Network(address string) string {
	ip, err := netip.ParseAddr(address)
	if err != nil {
		return address
	}
	switch ip = ip.Unmap(); {
	case ip.IsLoopback():
		return "loopback"
	case ip.Is6():
		return netip.PrefixFrom(ip, 64).Masked().String()
	default:
		return ip.String()
	}
}
