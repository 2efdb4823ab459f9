package remote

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

// CheckSecret refuses a value that would not arrive as it is: JSON replaces bytes that are not text.
func CheckSecret(value string) error {
	if len(value) > api.MaxSecret {
		return api.Errorf(api.CodeTooLarge, "The value is larger than a secret's limit of %d KB.", api.MaxSecret>>10).Then("Check that it is the right value.")
	}
	if !utf8.ValidString(value) {
		return api.Errorf(api.CodeInvalidInput, "The value is not text, and a variable can only hold text.").Then("Store it as base64, and decode it where it is used.")
	}
	return nil
}

// RemoveSecret removes a secret, and waits until the live app runs without it.
func (t *Target) RemoveSecret(ctx context.Context, in api.SecretRef) (SecretOutcome, error) {
	change, err := On(ctx, t, api.RemoveSecret, in)
	if err != nil {
		return SecretOutcome{}, err
	}
	return t.AwaitRestart(ctx, change, "removed")
}

// AwaitRestart follows the restart that carries a change. Done says what became of the secret, such as "stored".
func (t *Target) AwaitRestart(ctx context.Context, change api.SecretChange, done string) (SecretOutcome, error) {
	if change.DeployID == "" {
		return SecretOutcome{SecretChange: change}, nil
	}
	restart, err := t.Follow(ctx, api.Deploy{ID: change.DeployID})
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
		failure.Message = "The secret was " + done + ", but the app did not start with the change, and still uses the old value if it had one. " + failure.Message
	default:
		failure.Message = "The secret was " + done + ", but the app's restart was not seen to its end. " + failure.Message
	}
	return SecretOutcome{}, failure
}
