package backup

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"filippo.io/age"

	"github.com/ghosty/ghosty/api"
)

// retryAfter is the longest wait after a backup that failed.
const retryAfter = time.Hour

// Storage is a destination, and whom its backups are encrypted to.
type Storage struct {
	Destination
	Recipients []age.Recipient
}

// test does what the schedule will do at a destination, with a small file.
func (s Storage) test(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	name := "ghosty-test-" + rand.Text()
	err := s.Put(ctx, name, func(w io.Writer) error {
		_, err := io.WriteString(w, "Ghosty tests this destination for backups.\n")
		return err
	})
	if err != nil {
		return err
	}
	names, err := s.List(ctx)
	if err == nil && !slices.Contains(names, name) {
		err = errors.New("a file that was written is not listed")
	}
	return errors.Join(err, s.Remove(ctx, name))
}

// Run takes backups as they fall due or are asked for, until ctx ends. Only one server runs it at a time.
func (s *Service) Run(ctx context.Context) {
	for {
		wait := min(s.Every, retryAfter)
		if latest, err := s.runOnce(ctx); err != nil && ctx.Err() == nil {
			s.Failed(err)
		} else if !latest.IsZero() {
			wait = min(s.Every, time.Until(latest.Add(s.Every)))
		}
		select {
		case <-ctx.Done():
			return
		case <-s.Changed:
		case <-time.After(wait):
		}
	}
}

// runOnce takes a backup if one is due, and records how it went. The names at the destination tell when the latest was taken.
func (s *Service) runOnce(ctx context.Context) (latest time.Time, err error) {
	before, err := ReadState(s.StateFile)
	if err != nil || s.Fixed == nil && before.Sealed == nil {
		return latest, err
	}
	// What is recorded is of this destination, so one that was chosen meanwhile keeps its own state.
	record := func(change func(*State)) {
		err := s.update(ctx, func(state *State) {
			if slices.Equal(state.Sealed, before.Sealed) {
				change(state)
			}
		})
		if err != nil && ctx.Err() == nil {
			slog.Error("record the state of backups", "error", err)
		}
	}

	settings, storage, err := s.current(before)
	var older []time.Time
	var taken time.Time
	if err == nil {
		older, err = s.stored(ctx, storage)
	}
	if len(older) > 0 {
		latest = older[len(older)-1]
	}
	if err == nil && !before.Running && !before.Retry && time.Since(latest) < s.Every {
		record(func(state *State) { state.LastSuccess = latest })
		return latest, nil
	}
	if err == nil {
		record(func(state *State) { state.Running = true })
		if taken, err = s.take(ctx, storage, older); !taken.IsZero() {
			latest = taken
		}
	}
	if ctx.Err() != nil {
		return latest, err // It is still marked as running, so the next server to start takes it.
	}
	err = settings.hideCredentials(err)
	record(func(state *State) {
		state.Running, state.Problem, state.Retry = false, "", err != nil && taken.IsZero()
		if !latest.IsZero() {
			state.LastSuccess = latest
		}
		if err != nil {
			state.Problem = fmt.Sprintf("%.2000s", err)
		}
	})
	return latest, err
}

const stampLayout = "20060102T150405Z"

func (s *Service) prefix() string { return "ghosty-" + s.Server + "-" }

func (s *Service) name(taken time.Time) string {
	return s.prefix() + taken.UTC().Format(stampLayout) + ".backup"
}

// stored lists when this server's backups were taken, oldest first. One dated in the future, by a clock that was wrong,
// is left out: it would hold back the next backup, and outlive good ones.
func (s *Service) stored(ctx context.Context, storage Storage) (taken []time.Time, err error) {
	names, err := storage.List(ctx)
	for _, name := range names {
		at, err := time.Parse(stampLayout+".backup", strings.TrimPrefix(name, s.prefix()))
		if err == nil && name == s.name(at) && !at.After(time.Now()) {
			taken = append(taken, at)
		}
	}
	slices.SortFunc(taken, time.Time.Compare)
	return taken, err
}

// take returns when the backup was begun, if it was stored.
func (s *Service) take(ctx context.Context, storage Storage, older []time.Time) (time.Time, error) {
	now := time.Now().Truncate(time.Second)
	var omissions []string
	err := storage.Put(ctx, s.name(now), func(w io.Writer) error {
		return Seal(w, storage.Recipients, func(archive io.Writer) (err error) {
			omissions, err = s.Archive(ctx, archive)
			return err
		})
	})
	if err != nil {
		return time.Time{}, err
	}
	slog.Info("took a backup", "name", s.name(now), "omissions", len(omissions))

	keep := s.Keep
	if len(omissions) > 0 {
		// The older ones may be the last to hold what this one lacks.
		keep *= 2
		err = Incomplete(s.name(now), omissions)
	}
	for _, taken := range older[:max(0, len(older)+1-keep)] {
		// Backups that were asked for in a row do not push out those of earlier days.
		if now.Sub(taken) <= time.Duration(keep-1)*s.Every {
			break
		}
		if failure := storage.Remove(ctx, s.name(taken)); failure != nil {
			err = errors.Join(err, fmt.Errorf("remove the old backup %s: %w", s.name(taken), failure))
		}
	}
	return now, err
}

// Incomplete is the failure of a backup that was kept although it lacks something.
func Incomplete(name string, omissions []string) error {
	return api.Errorf(CodeIncomplete, "The backup %s was written and can be restored, but it lacks:\n%s", name, strings.Join(omissions, "\n")).
		Then("Have those apps' owners mend or remove what is named, then back up again.")
}
