package deploys

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/features/builds"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/problem"
)

// build turns the deploy's commit into a release.
func (j *job) build(ctx context.Context) (err error) {
	// An app's files go through many parsers here, and a fault in one must not end every other app.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic in a build: %v\n%s", fault, debug.Stack())
		}
	}()
	if j.deploy.Kind == api.KindRedeploy {
		if j.deploy.Commit, err = j.Repos.Head(ctx, j.app.ID); err != nil {
			return fmt.Errorf("find latest code: %w", err)
		}
	}
	if note, err := j.checkReapply(ctx, j.deploy); err != nil {
		return err
	} else if note != "" && !slices.Contains(j.deploy.Notes.V, note) {
		j.deploy.Notes.V = append(j.deploy.Notes.V, note)
	}
	j.logf("Building %s.", short(j.deploy.Commit))
	if err := j.Disk.Check(); err != nil {
		return err
	}

	build := &j.deploy.Build.V
	if build.Config, err = j.readConfig(ctx); err != nil {
		return err
	}
	// Failing for a missing secret should not take a whole build.
	if _, err := j.runSecrets(ctx); err != nil {
		return err
	}
	// The stamp is taken before the secrets are read, so a change between the two costs a build and never saves one.
	if build.Secrets, err = j.Secrets.Stamp(ctx, j.app.ID, api.TargetBuild); err != nil {
		return err
	}
	if kept, err := j.keepRelease(ctx); kept || err != nil {
		return err
	}
	if build.Source, err = j.writeSource(ctx); err != nil {
		return fmt.Errorf("write source: %w", err)
	}
	j.deploy.BuiltBy = j.deploy.Number
	return j.compile(ctx, "")
}

// compile makes the deploy's release from its source layers and its config.
func (j *job) compile(ctx context.Context, nodeLine string) error {
	build := &j.deploy.Build.V
	running, err := j.runSecrets(ctx)
	if err != nil {
		return err
	}
	secrets, err := j.Secrets.Current(ctx, j.app.ID, api.TargetBuild)
	if err != nil {
		return err
	}
	redactor, err := j.Secrets.RedactorWith(ctx, j.app.ID, secrets)
	if err != nil {
		return err
	}
	supplied, err := j.supplied(ctx, slices.Concat(secrets.Env(), running.Env()))
	if err != nil {
		return err
	}
	log := redactor.Writer(j.log)
	defer log.Close()
	build.Release, err = j.Builder.Build(ctx, builds.Request{
		App: j.app.ID, ID: j.deploy.ID + "-" + strconv.Itoa(j.deploy.Attempt),
		Source: layerNames(build.Source), Config: build.Config, Secrets: secrets.Env(), Env: slices.Concat(j.route.Env(), j.Data.BuildEnv(build.Config), runner.Variables(supplied)),
		HasDatabaseURL: running["DATABASE_URL"] != "", FirstVersion: j.Sites.Status(j.app.ID, "") == api.AppNotDeployed,
		Fresh: j.deploy.Kind == api.KindRedeploy, NodeLine: nodeLine, Log: log,
	})
	build.Config = build.Release.WithImageSettings(build.Config)
	return err
}

func (j *job) readConfig(ctx context.Context) (appconfig.Config, error) {
	code, err := j.Repos.FS(j.app.ID, j.deploy.Commit)
	if err != nil {
		return appconfig.Config{}, fmt.Errorf("open commit: %w", err)
	}
	workspace, err := j.DB.Workspace(ctx, j.app.WorkspaceID)
	if err != nil {
		return appconfig.Config{}, fmt.Errorf("find workspace: %w", err)
	}
	config, err := appconfig.ReadFor(code, j.app.Names(), workspace.Names())
	if fault, ok := errors.AsType[*problem.Problem](err); ok {
		return config, &store.Failure{Stage: store.StageConfig, Problem: problem.Problem{Cause: fault.Cause, Next: fault.Next, File: appconfig.FileName, Line: fault.Line}}
	}
	return config, err
}
