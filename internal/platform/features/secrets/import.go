package secrets

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// importAll stores all of the secrets or none, and restarts the app once. One that exists keeps its targets, and gains those asked for.
func (s *Service) importAll(ctx context.Context, call *ops.Call, in api.ImportSecretsInput) (api.ImportedSecrets, error) {
	if len(in.Names) != len(in.Secrets) || len(in.Names) > maxSecrets {
		return api.ImportedSecrets{}, api.Errorf(api.CodeInvalidInput, "An import has up to %d variables, and one secret for each.", maxSecrets).Then("Import fewer, with --only.")
	}
	var result api.ImportedSecrets
	var targets []string
	err := s.db.Tx(ctx, func(q *store.Queries) error {
		result, targets = api.ImportedSecrets{Secrets: []api.Secret{}}, nil
		rows, err := q.Secrets(ctx, call.App.ID)
		if err != nil {
			return err
		}
		for i, variable := range in.Names {
			before, others := importTarget(rows, variable, in.Secrets[i].Target)
			one, err := checkInput(api.SetSecretInput{Name: variable, EnvVar: variable, Value: in.Secrets[i].Value, Target: in.Secrets[i].Target + "," + before.Target})
			if err == nil && one.Value == "" {
				err = api.Errorf(api.CodeInvalidInput, "It has no value.").Then("Leave it out.")
			}
			after := s.changed(call.App.ID, before, one)
			if err == nil {
				err = checkFits(after, others)
			}
			if refusal, ok := errors.AsType[*api.Error](err); ok {
				refusal.Message = "Nothing was imported, because of the variable number " + strconv.Itoa(i+1) + ". " + refusal.Message
				return refusal
			}
			if err := q.PutSecret(ctx, after); err != nil {
				return err
			}
			rows, targets = append(others, after), append(targets, strings.Split(after.Target, ",")...)
			result.Secrets = append(result.Secrets, describe(after))
			if before.Name != "" {
				result.Replaced = append(result.Replaced, before.Name)
			}
		}
		return nil
	})
	if err != nil {
		return api.ImportedSecrets{}, err
	}
	change, err := s.apply(ctx, call, store.Secret{}, func(target string) bool { return slices.Contains(targets, target) }, "Imported secrets")
	result.DeployID, result.Note = change.DeployID, change.Note
	return result, err
}

// importTarget splits off the secret that an imported variable replaces: one bound to it for a target asked for, or else one of its name.
func importTarget(rows []store.Secret, variable, targets string) (replaced store.Secret, others []store.Secret) {
	at := slices.IndexFunc(rows, func(row store.Secret) bool {
		return row.EnvVar == variable && slices.ContainsFunc(strings.Split(targets, ","), func(target string) bool { return hasTarget(row, target) })
	})
	if at < 0 {
		at = slices.IndexFunc(rows, func(row store.Secret) bool { return strings.EqualFold(row.Name, variable) })
	}
	if at < 0 {
		return store.Secret{}, rows
	}
	return rows[at], slices.Delete(slices.Clone(rows), at, at+1)
}
