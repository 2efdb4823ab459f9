package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"filippo.io/age"

	"github.com/ghosty/ghosty/api"
)

// retryAfter is the longest wait after a backup that failed.
const retryAfter = time.Hour

// Schedule keeps a server's latest backups at a destination. The names there are all that it remembers.
type Schedule struct {
	Destination Destination
	Recipients  []age.Recipient
	// Server is the server's id. It is part of each name, so that servers can share a destination.
	Server string
	Every  time.Duration
	Keep   int

	Archive func(ctx context.Context, w io.Writer) (omissions []string, err error)
	// Failed hears of a backup that failed or lacks something.
	Failed func(error)

	latest atomic.Pointer[time.Time]
}

// Latest is when the newest stored backup was begun, or zero.
func (s *Schedule) Latest() time.Time {
	if latest := s.latest.Load(); latest != nil {
		return *latest
	}
	return time.Time{}
}

// Run takes backups as they fall due, until ctx ends.
func (s *Schedule) Run(ctx context.Context) {
	for {
		wait := min(s.Every, retryAfter)
		if err := s.takeIfDue(ctx); err == nil {
			wait = min(s.Every, time.Until(s.Latest().Add(s.Every)))
		} else if ctx.Err() == nil {
			s.Failed(err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

const stampLayout = "20060102T150405Z"

func (s *Schedule) prefix() string { return "ghosty-" + s.Server + "-" }

func (s *Schedule) name(taken time.Time) string {
	return s.prefix() + taken.UTC().Format(stampLayout) + ".backup"
}

// stored lists when this server's backups were taken, oldest first. One dated in the future, by a clock that was wrong,
// is left out: it would hold back the next backup, and outlive good ones.
func (s *Schedule) stored(ctx context.Context) (taken []time.Time, err error) {
	names, err := s.Destination.List(ctx)
	for _, name := range names {
		at, err := time.Parse(stampLayout+".backup", strings.TrimPrefix(name, s.prefix()))
		if err == nil && name == s.name(at) && !at.After(time.Now()) {
			taken = append(taken, at)
		}
	}
	slices.SortFunc(taken, time.Time.Compare)
	return taken, err
}

func (s *Schedule) takeIfDue(ctx context.Context) error {
	older, err := s.stored(ctx)
	if err != nil {
		return err
	}
	if len(older) > 0 {
		s.latest.Store(&older[len(older)-1])
	}
	now := time.Now().Truncate(time.Second)
	if time.Since(s.Latest()) < s.Every && len(older) > 0 {
		return nil
	}

	var omissions []string
	err = s.Destination.Put(ctx, s.name(now), func(w io.Writer) error {
		return Seal(w, s.Recipients, func(archive io.Writer) (err error) {
			omissions, err = s.Archive(ctx, archive)
			return err
		})
	})
	if err != nil {
		return err
	}
	s.latest.Store(&now)
	slog.Info("took a backup", "name", s.name(now), "omissions", len(omissions))

	keep := s.Keep
	if len(omissions) > 0 {
		// The older ones may be the last to hold what this one lacks.
		keep *= 2
		s.Failed(Incomplete(s.name(now), omissions))
	}
	for _, taken := range older[:max(0, len(older)+1-keep)] {
		if failure := s.Destination.Remove(ctx, s.name(taken)); failure != nil {
			err = errors.Join(err, fmt.Errorf("remove the old backup %s: %w", s.name(taken), failure))
		}
	}
	return err
}

// Incomplete is the failure of a backup that was kept although it lacks something.
func Incomplete(name string, omissions []string) error {
	return api.Errorf(CodeIncomplete, "The backup %s was written and can be restored, but it lacks:\n%s", name, strings.Join(omissions, "\n")).
		Then("Have those apps' owners mend or remove what is named, then back up again.")
}
