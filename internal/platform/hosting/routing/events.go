package routing

import (
	"log/slog"

	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// Notifier tells a live app's people what befell it. No method may block.
type Notifier interface {
	CrashLoop(appID, deployID, cause string)
	NotResponding(appID, deployID, cause string)
	Interrupted(appID, deployID, loss string)
}

// crashLoop is how many crashes in a row are worth telling people of.
const crashLoop = 3

// Note adds a line of the platform's own to the app's log.
func (s *Site) Note(text string) { s.sites.Logs.Note(logs.Output(s.key.AppID, s.key.Preview), text) }

func (s *Site) notifies() bool { return s.key.Preview == "" && s.sites.Notifier != nil }

func (s *Site) crashed(deployID string, crashes store.Crashes) {
	cause := crashes.Last.Cause
	slog.Warn("app crashed", "url", s.Route().URL, "in_a_row", crashes.InARow, "cause", cause)
	go s.Note(logs.FailedLabel + cause)
	switch {
	case !s.notifies():
	case crashes.Last.Reason == store.ReasonNotResponding:
		s.sites.Notifier.NotResponding(s.key.AppID, deployID, cause)
	case crashes.InARow >= crashLoop:
		s.sites.Notifier.CrashLoop(s.key.AppID, deployID, cause)
	}
}

func (s *Site) interrupted(deployID, loss string) {
	slog.Warn("stopped an app that was not idle, for its memory", "url", s.Route().URL)
	if s.notifies() {
		s.sites.Notifier.Interrupted(s.key.AppID, deployID, loss)
	}
}

func (s *Site) stopped(reason string) {
	if s.sites.Shared {
		reason += " (While another server uses it, it runs on.)"
	}
	s.Note("Stopped because " + reason)
}
