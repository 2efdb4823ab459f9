package identity

import (
	"net/netip"
	"sync"
	"time"

	"github.com/ghosty/ghosty/api"
)

const attemptWindow = 10 * time.Minute

// attempts allows each key a number of tries in a window. All counts end with the window, which bounds their memory.
type attempts struct {
	limit int

	mu     sync.Mutex
	counts map[string]int
	ends   time.Time
}

func newAttempts(limit int) *attempts { return &attempts{limit: limit} }

func (a *attempts) take(key string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now := time.Now(); now.After(a.ends) {
		a.counts, a.ends = map[string]int{}, now.Add(attemptWindow)
	}
	if a.counts[key] >= a.limit {
		return false
	}
	a.counts[key]++
	return true
}

func (a *attempts) giveBack(key string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.counts[key]--; a.counts[key] <= 0 {
		delete(a.counts, key)
	}
}

// guessLimit bounds wrong guesses for each account and each network address.
type guessLimit struct{ account, address *attempts }

// try counts a guess before it is judged, so that many at once gain nothing. Call right if it was no wrong guess.
func (g guessLimit) try(account, address string) (right func(), err error) {
	address = network(address)
	if !g.address.take(address) {
		return nil, tooManyAttempts()
	}
	if !g.account.take(account) {
		g.address.giveBack(address)
		return nil, tooManyAttempts()
	}
	return func() {
		g.address.giveBack(address)
		g.account.giveBack(account)
	}, nil
}

func tooManyAttempts() error {
	return api.Errorf(api.CodeRateLimited, "There have been too many attempts.").Then("Wait 10 minutes, then try again.")
}

const loopback = "loopback"

// network names where an address is. One subscriber holds a whole /64 of IPv6, and a computer has two loopback addresses.
func network(address string) string {
	ip, err := netip.ParseAddr(address)
	if err != nil {
		return address
	}
	switch ip = ip.Unmap(); {
	case ip.IsLoopback():
		return loopback
	case ip.Is6():
		return netip.PrefixFrom(ip, 64).Masked().String()
	default:
		return ip.String()
	}
}
