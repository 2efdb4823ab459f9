package diagnosis

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/features/diagnosis/rules"
	"github.com/ghosty/ghosty/internal/platform/infra/access"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const (
	// logBytes is how much of a log the rules see.
	logBytes = 96 << 10
	// lately is how long a crash or a failed request speaks of an app that has since been well.
	lately = 24 * time.Hour
	// wakeWait and the health check's own limit together stay under the minute that assistants allow a tool.
	wakeWait = 25 * time.Second
	// logLag is how long after a request's answer its error may reach the log.
	logLag = 2 * time.Second
)

func (s *Service) gatherFailed(ctx context.Context, facts *rules.Facts) error {
	deploy := facts.Deploy
	page, err := s.Logs.Read(ctx, logs.Deploy(deploy.AppID, deploy.ID), logs.Query{Paging: api.Paging{MaxBytes: logBytes}})
	if err != nil {
		return err
	}
	facts.Failure, facts.Output = deploy.Failure.V, rules.FailedStep(page.Lines)
	facts.Output = facts.OwnLines(facts.Output)
	facts.Serving = s.Sites.Status(deploy.AppID, deploy.Preview)
	if !slices.Contains([]store.Stage{store.StageStart, store.StageListen, store.StageHealth}, facts.Failure.Stage) {
		return nil
	}
	return s.gatherCalls(ctx, facts, deploy.CreatedAt.Time(), deploy.EndedAt.Time().Add(time.Millisecond))
}

// gatherRunning looks at the deploy that serves. A crash outranks a failed request, which outranks the health check.
func (s *Service) gatherRunning(ctx context.Context, call *ops.Call, facts *rules.Facts) error {
	appID, since := call.App.ID, facts.Deploy.EndedAt.Time()
	if horizon := time.Now().Add(-lately); horizon.After(since) {
		since = horizon
	}
	facts.Held = access.ExposureOf(call.App, call.Workspace.PublicPolicy).Held

	if facts.Preview == "" {
		undone, err := s.DB.MissingForLiveCode(ctx, appID)
		if err != nil {
			return fmt.Errorf("find what restores undid: %w", err)
		}
		facts.Undone = undone
	}

	examinedAt := time.Now()
	if site := s.Sites.Find(appID, facts.Preview); site != nil && site.State().Status != api.AppFailing {
		waking, cancel := context.WithTimeout(ctx, wakeWait)
		defer cancel()
		examination, err := site.Examine(waking)
		facts.Refused, facts.Unexamined = examination.Refused, err != nil
		if err == nil && !examination.Healthy {
			facts.Failure = &store.Failure{Stage: store.StageHealth, HealthStatus: examination.Status}
		}
		if examination.Hung {
			facts.Failure.Reason = store.ReasonNotResponding
			facts.Failure.Cause = "The app is running but not responding: its health check got no answer. Ghosty restarts it once requests have waited for a minute."
		}
	}
	requests, err := s.Traffic.Recent(ctx, appID, facts.Preview)
	if err != nil {
		return err
	}
	facts.Requests = slices.DeleteFunc(requests, func(r api.Request) bool { return r.Time.Before(since) })

	state := s.Sites.State(appID, facts.Preview)
	facts.Serving, facts.Unkept = state.Status, s.Sites.Unkept(appID, facts.Preview)
	for _, worker := range state.Workers {
		if worker.Status == api.AppSleeping {
			facts.WaitingWorker = worker.Name
		}
	}
	window, failedAt := logs.Query{Since: examinedAt}, examinedAt
	if state.Crash != nil && (state.Status == api.AppFailing || state.CrashedAt.After(since)) {
		facts.Failure, facts.Crashes, facts.Refused = state.Crash, state.Crashes, state.Crash.Refused
		window, failedAt = logs.Query{Since: since, Until: state.CrashedAt.Add(time.Millisecond)}, state.CrashedAt
	} else if failed := rules.StillFailing(facts.Requests); failed != nil {
		facts.Failure, facts.FailedRequest, failedAt = nil, failed, failed.Time
		window = logs.Query{Since: failed.Time, Until: failed.Time.Add(time.Duration(failed.Millis)*time.Millisecond + logLag)}
	} else if facts.Failure == nil {
		return s.gatherCalls(ctx, facts, since, time.Time{})
	}
	lines, err := s.readOutput(ctx, facts, window)
	if err != nil {
		return err
	}
	facts.Output = rules.LastRun(facts.OwnLines(lines))
	return s.gatherCalls(ctx, facts, failedAt.Add(-noteLag), window.Until)
}

func (s *Service) readOutput(ctx context.Context, facts *rules.Facts, query logs.Query) ([]string, error) {
	query.MaxBytes, query.MatchCase = logBytes, true
	if facts.Failure != nil {
		query.Grep = logs.Label(facts.Failure.Worker)
	}
	page, err := s.Logs.Read(ctx, logs.Output(facts.Deploy.AppID, facts.Preview), query)
	for i, line := range page.Lines {
		_, page.Lines[i] = logs.Unstamp(line)
	}
	return page.Lines, err
}

// gatherCode adds the deploy's files, the names of the app's secrets, and how both differ from the last good deploy.
func (s *Service) gatherCode(ctx context.Context, facts *rules.Facts) error {
	deploy := facts.Deploy
	// A fault of the platform needs no code, and may be that the code cannot be read.
	if deploy.Commit == "" || facts.Failure != nil && facts.Failure.Stage == store.StagePlatform {
		return nil
	}
	content, err := s.Repos.FS(deploy.AppID, deploy.Commit)
	if err != nil {
		return fmt.Errorf("open commit: %w", err)
	}
	files, err := s.Repos.Files(ctx, deploy.AppID, deploy.Commit)
	if err != nil {
		return fmt.Errorf("list files: %w", err)
	}
	facts.Code = rules.NewCode(content, slices.Sorted(maps.Keys(files)))

	secrets, err := s.DB.Secrets(ctx, deploy.AppID)
	if err != nil {
		return fmt.Errorf("list secrets: %w", err)
	}
	for _, secret := range secrets {
		facts.Secrets = append(facts.Secrets, api.Secret{Name: secret.Name, EnvVar: secret.EnvVar, Target: secret.Target, UpdatedAt: secret.UpdatedAt.Time()})
	}
	if facts.Keyless, err = s.Connections.Keyless(ctx, deploy.AppID); err != nil {
		return fmt.Errorf("list integrations: %w", err)
	}
	facts.Changed, err = s.changes(ctx, deploy, facts.Secrets)
	return err
}

// changes is nil for an app that has had no good deploy before this one.
func (s *Service) changes(ctx context.Context, deploy store.Deploy, secrets []api.Secret) (*api.Changed, error) {
	good, err := s.DB.LastGoodDeploy(ctx, deploy)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("find last good deploy: %w", err)
	}
	files, err := s.Repos.Diff(ctx, deploy.AppID, good.Commit, deploy.Commit)
	if err != nil {
		return nil, fmt.Errorf("compare commits: %w", err)
	}
	changed := &api.Changed{SinceDeploy: good.ID, SinceCommit: good.Commit, Files: append([]api.FileChange{}, files...)}
	for _, secret := range secrets {
		if secret.UpdatedAt.After(good.EndedAt.Time()) {
			changed.Secrets = append(changed.Secrets, secret.Name)
		}
	}
	return changed, nil
}
