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

// guessLimit bounds wrong guesses at an account from one network address, at an account from all, and from an address at all.
// With the first bound the lowest, one stranger cannot lock a person out.
type guessLimit struct{ pair, account, address *attempts }

// try counts a guess before it is judged, so that many at once gain nothing. Call right if it was no wrong guess.
func (g guessLimit) try(account, address string) (right func(), err error) {
	address = network(address)
	taken := map[*attempts]string{}
	right = func() {
		for limit, key := range taken {
			limit.giveBack(key)
		}
	}
	for limit, key := range map[*attempts]string{g.pair: account + " " + address, g.account: account, g.address: address} {
		if !limit.take(key) {
			right()
			return nil, tooManyAttempts()
		}
		taken[limit] = key
	}
	return right, nil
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
