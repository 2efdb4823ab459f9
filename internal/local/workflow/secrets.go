package workflow

import (
	"context"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/remote"
)

// SetSecret stores a secret, making the folder's app first if need be, and waits until the live app has it.
func (e Env) SetSecret(ctx context.Context, in api.SetSecretInput) (remote.SecretOutcome, error) {
	if err := remote.CheckSecret(in.Value); err != nil {
		return remote.SecretOutcome{}, err
	}
	t, err := e.Target(ctx)
	if err != nil {
		return remote.SecretOutcome{}, err
	}
	public := false
	if in.Target == "" {
		in.Target, public = t.defaultTarget(ctx, in)
	}
	change, err := Provisioned(ctx, e, t, func() (api.SecretChange, error) { return On(ctx, t, api.SetSecret, in) })
	if err != nil {
		return remote.SecretOutcome{}, err
	}
	if public {
		change.Note += " The bundler's config builds its value into the pages, so anyone who can open the app can read it."
	}
	return t.AwaitRestart(ctx, change, "stored")
}

// SetAgentSecret stores one of an agent's secrets.
func (e Env) SetAgentSecret(ctx context.Context, in api.SetAgentSecretInput) (api.Agent, error) {
	if in.Value == "" {
		return api.Agent{}, api.Errorf(api.CodeInvalidInput, "No value was given, so nothing was stored.").
			Then("Run `ghosty agent secrets set AGENT NAME` and type the value when asked, or pipe it in.")
	}
	if err := remote.CheckSecret(in.Value); err != nil {
		return api.Agent{}, err
	}
	return Call(ctx, e, api.SetAgentSecret, in)
}
