package api

import (
	"strings"
	"time"
)

// MaxSecret bounds a secret's value, in bytes.
const MaxSecret = 64 << 10

// CodeSecretInSource warns of shipped code that holds the value of one of the app's secrets.
const CodeSecretInSource Code = "SECRET_IN_SOURCE"

// Where a secret may be used. A target is a comma-separated list of these.
const (
	TargetLive    = "live"
	TargetPreview = "preview"
	TargetBuild   = "build"
)

// Secret is all that can be read of a secret.
type Secret struct {
	Name      string    `json:"name"`
	EnvVar    string    `json:"env_var"`
	Target    string    `json:"target"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`
}

type SetSecretInput struct {
	AppRef
	Name   string `json:"name" audit:"true" jsonschema:"The secret's name."`
	Value  string `json:"value,omitempty" jsonschema:"Never returned. Omit to get a link where the person types it, or to change only env_var or target."`
	EnvVar string `json:"env_var,omitempty" audit:"true" jsonschema:"Default: the name in capitals."`
	Target string `json:"target,omitempty" audit:"true" jsonschema:"Any of live,preview,build. Default live, plus build if the build reads it."`
}

// DefaultVariable is the variable that a secret binds to unless another is given.
func DefaultVariable(name string) string {
	return strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
}

// SecretChange is the outcome of setting or removing a secret.
type SecretChange struct {
	Secret
	URL      string    `json:"url,omitempty" jsonschema:"Set if nothing was stored: the console page where a person types the value."`
	DeployID string    `json:"deploy_id,omitempty" jsonschema:"The restart that gives the live app the change."`
	Note     string    `json:"note,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
}

type SecretRef struct {
	AppRef
	Name string `json:"name" audit:"true" jsonschema:"The secret's name."`
}

// ImportSecretsInput stores several secrets, each bound to the variable of its name.
type ImportSecretsInput struct {
	AppRef
	Names   []string        `json:"names" audit:"true" jsonschema:"The variables."`
	Secrets []ImportedValue `json:"secrets" jsonschema:"One for each name, in the same order."`
}

type ImportedValue struct {
	Value  string `json:"value" jsonschema:"Never returned."`
	Target string `json:"target,omitempty" jsonschema:"A secret that exists keeps its other targets."`
}

type ImportedSecrets struct {
	Secrets  []Secret `json:"secrets"`
	Replaced []string `json:"replaced,omitempty" jsonschema:"Those that had a value already."`
	DeployID string   `json:"deploy_id,omitempty" jsonschema:"The restart that gives the live app the change."`
	Note     string   `json:"note,omitempty"`
}

type SecretList struct {
	Secrets []Secret `json:"secrets"`
}

var (
	SetSecret = define[SetSecretInput, SecretChange](Spec{
		Name: "set_secret", Summary: "Store a secret and bind it to a variable.", Needs: Collaborator, Effect: Write, AppTokens: true,
	})
	ImportSecrets = define[ImportSecretsInput, ImportedSecrets](Spec{
		Name: "import_secrets", Summary: "Store several secrets, all or none, with one restart.", Needs: Collaborator, Effect: Write, AppTokens: true,
	})
	RemoveSecret = define[SecretRef, SecretChange](Spec{
		Name: "remove_secret", Summary: "Remove a secret.", Needs: Collaborator, Effect: Destructive, AppTokens: true,
	})
	ListSecrets = define[AppRef, SecretList](Spec{
		Name: "list_secrets", Summary: "List an app's secrets by name.", Needs: Collaborator, Effect: Read, AppTokens: true,
	})
)
