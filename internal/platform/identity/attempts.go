package identity

import (
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/ratelimit"
)

const attemptWindow = 10 * time.Minute

func newAttempts(tries int) *ratelimit.Limit { return ratelimit.New(tries, attemptWindow) }

// guessLimit bounds wrong guesses at an account from one network address, at an account from all, and from an address at all.
// With the first bound the lowest, one stranger cannot lock a person out.
type guessLimit struct{ pair, account, address *ratelimit.Limit }

// try counts a guess before it is judged, so that many at once gain nothing. Call right if it was no wrong guess.
func (g guessLimit) try(account, address string) (right func(), err error) {
	address = ratelimit.Network(address)
	taken := map[*ratelimit.Limit]string{}
	right = func() {
		for limit, key := range taken {
			limit.GiveBack(key)
		}
	}
	for limit, key := range map[*ratelimit.Limit]string{g.pair: account + " " + address, g.account: account, g.address: address} {
		if !limit.Take(key) {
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
