package store

import (
	"context"
	"slices"

	"github.com/ghosty/ghosty/internal/appconfig"
)

// PublicScope is a part of an app that is open to the public, or would be.
type PublicScope struct {
	WholeApp bool     `json:"whole_app,omitempty"`
	Paths    []string `json:"paths,omitempty"`
}

// HasPath reports whether one of a config's public paths is part of the scope.
func (s PublicScope) HasPath(path string) bool { return s.WholeApp || slices.Contains(s.Paths, path) }

// Covers reports whether all of another scope is part of this one.
func (s PublicScope) Covers(other PublicScope) bool {
	return s.WholeApp || !other.WholeApp && !slices.ContainsFunc(other.Paths, func(path string) bool { return !s.HasPath(path) })
}

// With adds another scope to this one.
func (s PublicScope) With(other PublicScope) PublicScope {
	return PublicScope{WholeApp: s.WholeApp || other.WholeApp, Paths: slices.Concat(s.Paths, other.Paths)}
}

// PublicDecision is what admins have said to an app's requests to go public. Where both hold, the approval wins.
type PublicDecision struct {
	Approved PublicScope `json:"approved,omitzero"`
	Denied   PublicScope `json:"denied,omitzero"`
}

// About drops whatever a config does not ask for. So an app that has been private since its approval, and may hold
// other data by now, must ask again.
func (d PublicDecision) About(config appconfig.Config) PublicDecision {
	public := config.Access == appconfig.AccessPublic
	kept := PublicDecision{Approved: PublicScope{WholeApp: public && d.Approved.WholeApp}, Denied: PublicScope{WholeApp: public && d.Denied.WholeApp}}
	for _, path := range config.PublicPaths {
		if d.Approved.HasPath(path) {
			kept.Approved.Paths = append(kept.Approved.Paths, path)
		} else if slices.Contains(d.Denied.Paths, path) { // To deny the whole app is not to deny one path.
			kept.Denied.Paths = append(kept.Denied.Paths, path)
		}
	}
	return kept
}

func (q *Queries) SetPublicDecision(ctx context.Context, appID string, decision PublicDecision) error {
	return q.exec(ctx, `UPDATE apps SET public_decision = $2 WHERE id = $1`, appID, AsJSON(decision))
}
