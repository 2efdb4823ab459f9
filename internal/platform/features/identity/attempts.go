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

// guessLimit bounds the wrong guesses of one kind in attemptWindow. They are counted in the store, so that neither a
// restart nor another server allows more.
type guessLimit struct {
	kind string
	most store.GuessCounts
}

var (
	// One network may guess less than an account may take, so one stranger cannot lock a person out.
	passwordGuesses = guessLimit{"password", store.GuessCounts{Both: 10, Account: 30, Network: 100}}
	codeGuesses     = guessLimit{"code", store.GuessCounts{Both: 10, Account: 10, Network: 50}}
)

// guess counts a guess before it is judged, so that many at once gain nothing. Call right if it was not wrong.
// Neither may be called in a transaction.
func (s *Service) guess(ctx context.Context, limit guessLimit, account, address string) (right func(), err error) {
	guess := store.Guess{
		ID: store.NewID("guess"), Kind: limit.kind, Network: ratelimit.Network(address), MadeAt: store.Now(),
		Account: digest(account), // People do type their password into the wrong field.
	}
	since := guess.MadeAt.Add(-attemptWindow)
	err = s.db.Tx(ctx, func(q *store.Queries) error {
		made, err := q.CountGuesses(ctx, guess, since)
		if err != nil {
			return fmt.Errorf("count guesses: %w", err)
		}
		if made.Both >= limit.most.Both || made.Account >= limit.most.Account || made.Network >= limit.most.Network {
			return tooManyAttempts()
		}
		if err := q.ForgetGuesses(ctx, since); err != nil {
			return fmt.Errorf("forget old guesses: %w", err)
		}
		return q.AddGuess(ctx, guess)
	})
	return func() {
		if err := s.db.DeleteGuess(context.WithoutCancel(ctx), guess.ID); err != nil {
			slog.Error("uncount a right guess", "error", err)
		}
	}, err
}

func tooManyAttempts() error {
	return api.Errorf(api.CodeRateLimited, "There have been too many attempts.").Then("Wait 10 minutes, then try again.")
}
