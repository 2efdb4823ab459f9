package workflow

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/terminal"
)

// SecretOutcome is a changed secret, and how far the restart that carries the change has come.
type SecretOutcome struct {
	api.SecretChange
	Status api.DeployStatus `json:"status,omitempty"`
	Next   string           `json:"next,omitempty"`
}

// SetSecret stores a secret, making the folder's app first if need be, and waits until the live app has it.
func (e Env) SetSecret(ctx context.Context, in api.SetSecretInput) (SecretOutcome, error) {
	if err := checkSecret(in.Value); err != nil {
		return SecretOutcome{}, err
	}
	t, err := e.Target(ctx)
	if err != nil {
		return SecretOutcome{}, err
	}
	public := false
	if in.Target == "" {
		in.Target, public = t.defaultTarget(ctx, in)
	}
	change, err := Provisioned(ctx, e, t, func() (api.SecretChange, error) { return On(ctx, t, api.SetSecret, in) })
	if err != nil {
		return SecretOutcome{}, err
	}
	if public {
		change.Note += " The bundler's config builds its value into the pages, so anyone who can open the app can read it."
	}
	return e.awaitRestart(ctx, t, change, "stored")
}

// SetAgentSecret stores one of an agent's secrets.
func (e Env) SetAgentSecret(ctx context.Context, in api.SetAgentSecretInput) (api.Agent, error) {
	if in.Value == "" {
		return api.Agent{}, api.Errorf(api.CodeInvalidInput, "No value was given, so nothing was stored.").
			Then("Run `ghosty agent secrets set AGENT NAME` and type the value when asked, or pipe it in.")
	}
	if err := checkSecret(in.Value); err != nil {
		return api.Agent{}, err
	}
	return Call(ctx, e, api.SetAgentSecret, in)
}

// checkSecret refuses a value that would not arrive as it is: JSON replaces bytes that are not text.
func checkSecret(value string) error {
	if len(value) > api.MaxSecret {
		return api.Errorf(api.CodeTooLarge, "The value is larger than a secret's limit of %d KB.", api.MaxSecret>>10).Then("Check that it is the right value.")
	}
	if !utf8.ValidString(value) {
		return api.Errorf(api.CodeInvalidInput, "The value is not text, and a variable can only hold text.").Then("Store it as base64, and decode it where it is used.")
	}
	return nil
}

// RemoveSecret removes a secret, and waits until the live app runs without it.
func (e Env) RemoveSecret(ctx context.Context, in api.SecretRef) (SecretOutcome, error) {
	t, err := e.Target(ctx)
	if err != nil {
		return SecretOutcome{}, err
	}
	change, err := On(ctx, t, api.RemoveSecret, in)
	if err != nil {
		return SecretOutcome{}, err
	}
	return e.awaitRestart(ctx, t, change, "removed")
}

func (e Env) awaitRestart(ctx context.Context, t *Target, change api.SecretChange, done string) (SecretOutcome, error) {
	if change.DeployID == "" {
		return SecretOutcome{SecretChange: change}, nil
	}
	restart, err := e.Follow(ctx, t, api.Deploy{ID: change.DeployID})
	if err == nil {
		if restart.Next == "" {
			change.Note = strings.TrimSpace("The app has restarted with the change. " + change.Note)
		}
		return SecretOutcome{SecretChange: change, Status: restart.Status, Next: restart.Next}, nil
	}
	failure := terminal.Explain(err)
	switch failure.Code {
	case api.CodeDeploySuperseded:
		change.Note = strings.TrimSpace("A later deploy took the place of the restart, and carries the change. " + change.Note)
		return SecretOutcome{SecretChange: change, Status: api.Superseded}, nil
	case api.CodeDeployFailed:
		failure.Message = "The secret was " + done + ", but the app did not start with the change. " + failure.Message
	default:
		failure.Message = "The secret was " + done + ", but the app's restart was not seen to its end. " + failure.Message
	}
	return SecretOutcome{}, failure
}
