package identity

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/ratelimit"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

const attemptWindow = 10 * time.Minute

// attemptLimit bounds the wrong guesses of one kind in attemptWindow. They are counted in the store, so that neither a
// restart nor another server allows more.
type attemptLimit struct {
	kind string
	most store.AttemptCounts
}

var (
	// One network may guess less than an account may take, so one stranger cannot lock a person out.
	passwordAttempts = attemptLimit{"password", store.AttemptCounts{Both: 10, Account: 30, Network: 100}}
	codeAttempts     = attemptLimit{"code", store.AttemptCounts{Both: 10, Account: 10, Network: 50}}
)

// countAttempt counts a guess before it is judged, so that many at once gain nothing. Call right if it was not wrong.
// Neither may be called in a transaction.
func (s *Service) countAttempt(ctx context.Context, limit attemptLimit, account, address string) (right func(), err error) {
	attempt := store.AuthAttempt{
		ID: store.NewID("guess"), Kind: limit.kind, Network: ratelimit.Network(address), MadeAt: store.Now(),
		Account: digest(account), // People do type their password into the wrong field.
	}
	since := attempt.MadeAt.Add(-attemptWindow)
	err = s.db.Tx(ctx, func(q *store.Queries) error {
		made, err := q.CountAuthAttempts(ctx, attempt, since)
		if err != nil {
			return fmt.Errorf("count attempts: %w", err)
		}
		if made.Both >= limit.most.Both || made.Account >= limit.most.Account || made.Network >= limit.most.Network {
			return tooManyAttempts()
		}
		if err := q.PruneAuthAttempts(ctx, since); err != nil {
			return fmt.Errorf("prune attempts: %w", err)
		}
		return q.AddAuthAttempt(ctx, attempt)
	})
	return func() {
		if err := s.db.DeleteAuthAttempt(context.WithoutCancel(ctx), attempt.ID); err != nil {
			slog.Error("delete a successful attempt", "error", err)
		}
	}, err
}

func tooManyAttempts() error {
	return api.Errorf(api.CodeRateLimited, "There have been too many attempts.").Then("Wait 10 minutes, then try again.")
}

// forgetWrongPasswords lifts the lock-out of an account that has a new password.
func forgetWrongPasswords(ctx context.Context, q *store.Queries, email string) error {
	return q.DeleteAuthAttemptsOn(ctx, passwordAttempts.kind, digest(email))
}
