package store

import (
	"context"
	"slices"

	"github.com/ghosty/ghosty/internal/appconfig"
)

// Opening is a part of an app that is open to the public, or would be.
type Opening struct {
	WholeApp bool     `json:"whole_app,omitempty"`
	Paths    []string `json:"paths,omitempty"`
}

// HasPath reports whether one of a config's public paths is part of the opening.
func (o Opening) HasPath(path string) bool { return o.WholeApp || slices.Contains(o.Paths, path) }

// Covers reports whether all of another opening is part of this one.
func (o Opening) Covers(other Opening) bool {
	return o.WholeApp || !other.WholeApp && !slices.ContainsFunc(other.Paths, func(path string) bool { return !o.HasPath(path) })
}

// With adds another opening to this one.
func (o Opening) With(other Opening) Opening {
	return Opening{WholeApp: o.WholeApp || other.WholeApp, Paths: slices.Concat(o.Paths, other.Paths)}
}

// PublicDecision is what admins have said to an app's requests to go public. Where both hold, the approval wins.
type PublicDecision struct {
	Approved Opening `json:"approved,omitzero"`
	Denied   Opening `json:"denied,omitzero"`
}

// About drops whatever a config does not ask for. So an app that has been private since its approval, and may hold
// other data by now, must ask again.
func (d PublicDecision) About(config appconfig.Config) PublicDecision {
	public := config.Access == appconfig.AccessPublic
	kept := PublicDecision{Approved: Opening{WholeApp: public && d.Approved.WholeApp}, Denied: Opening{WholeApp: public && d.Denied.WholeApp}}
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
