package deploys

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// maxScanned is the largest file that is searched for secrets.
const maxScanned = 1 << 20

// warnOfSecretsInSource looks in the files that differ from what is serving, or in all if that had a leak or is older
// than a secret.
func (j *job) warnOfSecretsInSource(ctx context.Context) error {
	stored, err := j.DB.Secrets(ctx, j.app.ID)
	if err != nil || len(stored) == 0 {
		return err
	}
	before, err := j.serving(ctx, keyOf(j.deploy))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("find live deploy: %w", err)
	}
	isLeak := func(warning api.Warning) bool { return warning.Code == api.CodeSecretInSource }
	isNewer := func(secret store.Secret) bool { return secret.UpdatedAt >= before.CreatedAt }
	if !makesRelease(before) || slices.ContainsFunc(before.Build.V.Release.Warnings, isLeak) || slices.ContainsFunc(stored, isNewer) {
		before.Commit = ""
	}
	redactor, err1 := j.Secrets.Redactor(ctx, j.app.ID)
	changes, err2 := j.Repos.Diff(ctx, j.app.ID, before.Commit, j.deploy.Commit)
	code, err3 := j.Repos.FS(j.app.ID, j.deploy.Commit)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return fmt.Errorf("search the code for secrets: %w", err)
	}

	var leaking []string
	for _, change := range changes {
		if info, err := fs.Lstat(code, change.Path); err != nil || !info.Mode().IsRegular() || info.Size() > maxScanned {
			continue
		}
		if text, err := fs.ReadFile(code, change.Path); err != nil {
			return fmt.Errorf("search the code for secrets: %w", err)
		} else if redactor.Finds(string(text)) {
			leaking = append(leaking, redactor.String(change.Path))
		}
	}
	release := &j.deploy.Build.V.Release
	if release.Warnings = slices.DeleteFunc(release.Warnings, isLeak); len(leaking) > 0 {
		release.Warnings = append(release.Warnings, api.Warning{
			Code: api.CodeSecretInSource,
			Text: fmt.Sprintf("The value of a stored secret is written in %s, where everyone who can read the code sees it.", nameFiles(leaking)),
			Next: "Read it from its variable instead. It stays in the code's history, so replace the key where it was issued.",
		})
	}
	return nil
}
