package ops

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/ratelimit"
)

const rateWindow = 10 * time.Second

// Rate bounds how often one caller uses one way in.
type Rate struct {
	limit *ratelimit.Limit
	most  int
	what  string
}

// NewRate allows so many of something, named in the plural, in ten seconds.
func NewRate(most int, what string) Rate { return Rate{ratelimit.New(most, rateWindow), most, what} }

// Take counts a request, and fails with RATE_LIMITED past the limit. A wrong token counts against its address.
// A right one never does, so nobody can lock out those on their network.
func (r Rate) Take(w http.ResponseWriter, caller Caller) *api.Error {
	if r.limit.Take(cmp.Or(caller.CredentialID, ratelimit.Network(caller.Address))) {
		return nil
	}
	w.Header().Set("Retry-After", strconv.Itoa(int(rateWindow.Seconds())))
	return api.Errorf(api.CodeRateLimited, "That is more than %d %s in %v.", r.most, r.what, rateWindow).Then("Wait that long, then try again.")
}
