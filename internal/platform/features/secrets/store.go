// Package secrets stores an app's secrets, and hands them to its processes and to nobody else.
package secrets

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/vault"
	"github.com/ghosty/ghosty/internal/redact"
)

// Store opens secrets for the parts of the platform that start processes or redact their output.
type Store struct {
	db    *store.Store
	vault *vault.Vault
}

// NewStore returns the secrets in a database.
func NewStore(db *store.Store, vault *vault.Vault) *Store { return &Store{db: db, vault: vault} }

// Set maps variables to their secret values.
type Set map[string]string

// Env returns the set as NAME=value pairs.
func (s Set) Env() []string { return runner.Variables(s) }

// Missing lists the required variables that the set lacks.
func (s Set) Missing(required []string) []string {
	return slices.DeleteFunc(slices.Clone(required), func(name string) bool { return s[name] != "" })
}

// Current returns the secrets that are marked for one target.
func (s *Store) Current(ctx context.Context, appID, target string) (Set, error) {
	rows, err := s.db.Secrets(ctx, appID)
	if err != nil {
		return nil, fmt.Errorf("list secrets: %w", err)
	}
	set := Set{}
	for _, row := range rows {
		if !hasTarget(row, target) {
			continue
		}
		if set[row.EnvVar], err = s.open(row); err != nil {
			return nil, err
		}
	}
	return set, nil
}

// Stamp changes whenever a secret for a target does, and tells nothing of the values. With no such secret it is empty.
func (s *Store) Stamp(ctx context.Context, appID, target string) (stamp string, err error) {
	rows, err := s.db.Secrets(ctx, appID)
	for _, row := range rows {
		if hasTarget(row, target) {
			stamp = fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%s %s %x", stamp, row.EnvVar, row.Sealed)))
		}
	}
	return stamp, err
}

// Pin seals the set that an environment's deploy went live with.
func (s *Store) Pin(key store.EnvironmentKey, set Set) []byte {
	text, _ := json.Marshal(set) // A map of strings always encodes.
	return s.vault.Seal(text, pinBinding(key))
}

// Pinned opens what Pin sealed.
func (s *Store) Pinned(environment store.Environment) (set map[string]string, err error) {
	if environment.Secrets == nil {
		return nil, nil
	}
	text, err := s.vault.Open(environment.Secrets, pinBinding(environment.EnvironmentKey))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &set)
	return set, err
}

// Redactor hides every value that the app has now or is running with.
func (s *Store) Redactor(ctx context.Context, appID string) (*redact.Redactor, error) {
	return s.RedactorWith(ctx, appID, nil)
}

// RedactorWith also hides a set that a process is about to be given.
func (s *Store) RedactorWith(ctx context.Context, appID string, given map[string]string) (*redact.Redactor, error) {
	rows, err := s.db.Secrets(ctx, appID)
	if err != nil {
		return nil, fmt.Errorf("list secrets: %w", err)
	}
	environments, err := s.db.Environments(ctx, appID)
	if err != nil {
		return nil, fmt.Errorf("list environments: %w", err)
	}
	values := redact.Values(given)
	for _, row := range rows {
		value, err := s.open(row)
		if err != nil {
			return nil, err
		}
		if redact.Hides(row.EnvVar, value) {
			values = append(values, value)
		}
	}
	for _, environment := range environments {
		pinned, err := s.Pinned(environment)
		if err != nil {
			return nil, err
		}
		values = append(values, redact.Values(pinned)...)
	}
	slices.Sort(values)
	return redact.New(slices.Compact(values)), nil
}

func (s *Store) open(row store.Secret) (string, error) {
	value, err := s.vault.Open(row.Sealed, rowBinding(row))
	return string(value), err
}

func rowBinding(row store.Secret) string { return "secret/" + row.AppID + "/" + row.Name }

func pinBinding(key store.EnvironmentKey) string {
	return "environment/" + key.AppID + "/" + key.Preview
}

func hasTarget(row store.Secret, target string) bool {
	return slices.Contains(strings.Split(row.Target, ","), target)
}
