package deploys

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/hosting/supervisor"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// Data keeps apps' databases and files.
type Data interface {
	// BuildEnv holds what a build gets in place of the app's data.
	BuildEnv(config appconfig.Config) []string
	// Prepare readies and migrates a version's data, and is safe to repeat.
	// Lasting says what stays changed if the deploy fails from there on.
	Prepare(ctx context.Context, version routing.Version, log io.Writer) (notes []string, lasting string, err error)
	// FindMoment returns the time that a snapshot's id, a time or an age stands for.
	FindMoment(ctx context.Context, app store.App, when string) (store.Time, error)
	RemovePreview(ctx context.Context, key store.EnvironmentKey) error
}

// migrateAndStart returns a healthy instance of a version, on data that is ready for it.
func (j *job) migrateAndStart(ctx context.Context, version routing.Version) (instance *routing.Instance, err error) {
	notes, lasting, err := j.prepareData(ctx, version)
	j.deploy.Notes.V = slices.Concat(j.deploy.Notes.V, notes, idleWorkersNote(version))
	if err == nil {
		if start := version.Release().Web; start != "" {
			j.logf("Starting: %s", start)
		}
		instance, err = j.Sites.Start(ctx, version, j.log)
	}
	if err == nil || lasting == "" || errors.Is(err, context.Canceled) {
		return instance, err
	}
	failure := supervisor.FailureOf(err)
	failure.Cause += " " + lasting
	return nil, failure
}
