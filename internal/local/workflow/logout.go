package workflow

import (
	"context"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/client"
	"github.com/ghosty/ghosty/internal/local/profile"
)

// SignedOut lists the sign-ins that a logout ended.
type SignedOut struct {
	SignedOut []SignedIn `json:"signed_out"`
	Note      string     `json:"note,omitempty"`
}

// Logout ends this computer's sign-ins, here and on their servers: all of them, or those that Env picks.
func (e Env) Logout(ctx context.Context) (SignedOut, error) {
	result := SignedOut{SignedOut: []SignedIn{}}
	server, err := e.chosenServer()
	if err != nil {
		return result, err
	}
	var ended []profile.Profile
	err = profile.Update(func(saved *profile.File) error {
		saved.Pending = nil
		saved.Profiles = slices.DeleteFunc(saved.Profiles, func(p profile.Profile) bool {
			if e.wants(p, server) {
				ended = append(ended, p)
			}
			return e.wants(p, server)
		})
		return nil
	})
	if err != nil {
		return result, err
	}
	for _, p := range ended {
		result.SignedOut = append(result.SignedOut, signedIn(p))
		if err := signOut(ctx, p); err != nil && api.CodeOf(err) != api.CodeNotSignedIn {
			result.Note = p.Server + " could not be told. Revoke this computer there, under Settings → Signed-in devices."
		}
	}
	return result, nil
}

// signOut ends a sign-in on its server.
func signOut(ctx context.Context, p profile.Profile) error {
	_, err := client.Call(ctx, &client.Client{Server: p.Server, Token: p.Token}, api.SignOut, api.None{})
	return err
}
