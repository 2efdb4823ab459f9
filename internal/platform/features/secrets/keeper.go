// Package secrets stores an app's secrets, and hands them to its processes and to nobody else.
package secrets

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/vault"
	"github.com/ghosty/ghosty/internal/redact"
)

// Keeper opens secrets for the parts of the platform that start processes or redact their output.
type Keeper struct {
	db    *store.Store
	vault *vault.Vault
}

// NewKeeper returns the keeper of a store's secrets.
func NewKeeper(db *store.Store, vault *vault.Vault) *Keeper { return &Keeper{db: db, vault: vault} }

// Set maps variables to their secret values.
type Set map[string]string

// Env returns the set as NAME=value pairs.
func (s Set) Env() []string { return runner.Variables(s) }

// Missing lists the required variables that the set lacks.
func (s Set) Missing(required []string) []string {
	return slices.DeleteFunc(slices.Clone(required), func(name string) bool { return s[name] != "" })
}

// Current returns the secrets that are marked for one target.
func (k *Keeper) Current(ctx context.Context, appID, target string) (Set, error) {
	rows, err := k.db.Secrets(ctx, appID)
	if err != nil {
		return nil, fmt.Errorf("list secrets: %w", err)
	}
	set := Set{}
	for _, row := range rows {
		if !hasTarget(row, target) {
			continue
		}
		if set[row.EnvVar], err = k.open(row); err != nil {
			return nil, err
		}
	}
	return set, nil
}

// Pin seals the set that an environment's deploy went live with.
func (k *Keeper) Pin(key store.EnvironmentKey, set Set) []byte {
	text, _ := json.Marshal(set) // A map of strings always encodes.
	return k.vault.Seal(text, pinBinding(key))
}

// Pinned opens what Pin sealed.
func (k *Keeper) Pinned(environment store.Environment) (set Set, err error) {
	if environment.Secrets == nil {
		return nil, nil
	}
	text, err := k.vault.Open(environment.Secrets, pinBinding(environment.EnvironmentKey))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &set)
	return set, err
}

// Redactor hides every value that the app has now or is running with.
func (k *Keeper) Redactor(ctx context.Context, appID string) (*redact.Redactor, error) {
	return k.RedactorWith(ctx, appID, nil)
}

// RedactorWith also hides a set that a process is about to be given.
func (k *Keeper) RedactorWith(ctx context.Context, appID string, given Set) (*redact.Redactor, error) {
	rows, err := k.db.Secrets(ctx, appID)
	if err != nil {
		return nil, fmt.Errorf("list secrets: %w", err)
	}
	environments, err := k.db.Environments(ctx, appID)
	if err != nil {
		return nil, fmt.Errorf("list environments: %w", err)
	}
	values := slices.Collect(maps.Values(given))
	for _, row := range rows {
		value, err := k.open(row)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	for _, environment := range environments {
		pinned, err := k.Pinned(environment)
		if err != nil {
			return nil, err
		}
		values = slices.AppendSeq(values, maps.Values(pinned))
	}
	slices.Sort(values)
	return redact.New(slices.Compact(values)), nil
}

func (k *Keeper) open(row store.Secret) (string, error) {
	value, err := k.vault.Open(row.Sealed, rowBinding(row))
	return string(value), err
}

func rowBinding(row store.Secret) string { return "secret/" + row.AppID + "/" + row.Name }

func pinBinding(key store.EnvironmentKey) string {
	return "environment/" + key.AppID + "/" + key.Preview
}

func hasTarget(row store.Secret, target string) bool {
	return slices.Contains(strings.Split(row.Target, ","), target)
}
