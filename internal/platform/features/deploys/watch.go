package deploys

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const (
	defaultListed, maxListed = 20, 200
	maxWaitSeconds           = 30
	// tailBytes is how much of a failed deploy's log comes with its failure.
	tailBytes = 1200
)

func (s *Service) list(ctx context.Context, call *ops.Call, in api.ListDeploysInput) (api.DeployList, error) {
	below := store.NoBound
	if in.Cursor != "" {
		var err error
		if below, err = strconv.ParseInt(in.Cursor, 10, 64); err != nil {
			return api.DeployList{}, api.Errorf(api.CodeInvalidInput, "That is not a cursor of this list.").Then("Pass the next_cursor of the page before, or none.")
		}
	}
	limit := ops.Amount(in.Limit, defaultListed, maxListed)
	deploys, err := s.DB.Deploys(ctx, call.App.ID, in.Preview, below, limit+1)
	if err != nil {
		return api.DeployList{}, fmt.Errorf("list deploys: %w", err)
	}
	list := api.DeployList{Deploys: []api.Deploy{}}
	if len(deploys) == 0 {
		return list, nil
	}
	if len(deploys) > limit {
		deploys = deploys[:limit]
		list.NextCursor = strconv.FormatInt(deploys[limit-1].Number, 10)
	}
	discarded, err := s.discarded(ctx, deploys[len(deploys)-1])
	for _, deploy := range deploys {
		described := s.describe(call, deploy)
		if err := s.Pages.Describe(ctx, &described); err != nil {
			return api.DeployList{}, err
		}
		described.Discarded = discarded(deploy)
		list.Deploys = append(list.Deploys, described)
	}
	return list, err
}

// discarded tells which of an app's deploys, from the oldest on, once served with a release that is no longer kept.
func (s *Service) discarded(ctx context.Context, oldest store.Deploy) (func(store.Deploy) bool, error) {
	kept, err := s.DB.ReleasesToKeepFrom(ctx, oldest.AppID, keptReleases, oldest.Number)
	return func(deploy store.Deploy) bool {
		return deploy.WentLive && deploy.Preview == "" && !slices.ContainsFunc(kept, func(k store.Deploy) bool { return k.BuiltBy == deploy.BuiltBy })
	}, err
}

func (s *Service) readLog(ctx context.Context, call *ops.Call, in api.DeployLogInput) (api.LogPage, error) {
	deploy, err := s.find(ctx, call.App, in.DeployID)
	if err != nil {
		return api.LogPage{}, err
	}
	if deploy.LogRemoved {
		return api.LogPage{}, api.Errorf(api.CodeNotFound, "That deploy's log is no longer kept: only the last %d are.", keptLogs).Then("Read a later deploy's log.")
	}
	return s.Logs.Read(ctx, logs.Deploy(call.App.ID, deploy.ID), logs.Query{Paging: in.Paging})
}

func (s *Service) watch(ctx context.Context, call *ops.Call, in api.WatchDeployInput) (api.DeployProgress, error) {
	timeout := time.After(time.Duration(ops.Amount(in.WaitSeconds, 0, maxWaitSeconds)) * time.Second)
	// The id names a folder of logs, so it must be one of the app's before it is used.
	deploy, err := s.find(ctx, call.App, in.DeployID)
	if err != nil {
		return api.DeployProgress{}, err
	}
	for {
		statusChanged, logChanged := s.DB.Changed(store.TopicDeploy, call.App.ID), s.Logs.Changed(logs.Deploy(call.App.ID, deploy.ID))
		progress, err := s.progress(ctx, call, in)
		if err != nil || progress.Done || len(progress.Lines) > 0 || progress.Deploy.Status != in.Status {
			return progress, err
		}
		select {
		case <-statusChanged:
		case <-logChanged:
		case <-timeout:
			return progress, nil
		case <-call.Stopping:
			return progress, nil
		case <-ctx.Done():
			return progress, ctx.Err()
		}
	}
}

// progress reads the status before the log. A deploy's last line is written before its end is, so none is missed.
func (s *Service) progress(ctx context.Context, call *ops.Call, in api.WatchDeployInput) (api.DeployProgress, error) {
	deploy, err := s.find(ctx, call.App, in.DeployID)
	if err != nil {
		return api.DeployProgress{}, err
	}
	// Traffic moves just after the commit, and nobody may be told that the deploy is live before it has.
	if deploy.Status == api.Live && s.Sites.State(deploy.AppID, deploy.Preview).DeployID != deploy.ID {
		if err := s.Sites.Reload(ctx, deploy.AppID); err != nil {
			return api.DeployProgress{}, err
		}
	}
	page, err := s.Logs.Read(ctx, logs.Deploy(call.App.ID, deploy.ID), logs.Query{Paging: api.Paging{Cursor: cmp.Or(in.Cursor, logs.Start)}})
	if err != nil {
		return api.DeployProgress{}, err
	}
	progress := api.DeployProgress{
		Deploy: s.describe(call, deploy), Lines: page.Lines, NextCursor: page.NextCursor,
	}
	if err := s.Pages.Describe(ctx, &progress.Deploy); err != nil {
		return progress, err
	}
	progress.Done = deploy.Status.Ended() && !page.More && progress.Deploy.Page != api.PageChecking
	if deploy.Status == api.Superseded {
		discarded, err := s.discarded(ctx, deploy)
		if err != nil {
			return progress, fmt.Errorf("list releases: %w", err)
		}
		progress.Deploy.Discarded = discarded(deploy)
	}
	if in.Cursor == "" {
		before, err := s.DB.LastGoodDeploy(ctx, deploy)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return progress, fmt.Errorf("find earlier deploy: %w", err)
		}
		progress.SinceDeploy, progress.LiveBefore = before.ID, before.Commit
	}
	if progress.Done && !deploy.WentLive {
		progress.Failure, err = s.explain(ctx, deploy)
	}
	return progress, err
}

// explain says why a deploy never went live.
func (s *Service) explain(ctx context.Context, deploy store.Deploy) (*api.Error, error) {
	failure := deploy.Failure.V
	if failure == nil {
		return &api.Error{
			Code: api.CodeDeploySuperseded, DeployID: deploy.ID,
			Message: "This deploy did not go live, because a later change to the app replaced it first.",
			Next:    "See what is live with `ghosty deploys`.",
		}, nil
	}
	tail, err := s.Logs.Read(ctx, logs.Deploy(deploy.AppID, deploy.ID), logs.Query{Paging: api.Paging{MaxBytes: tailBytes}})
	if err != nil {
		return nil, err
	}
	message := append([]string{failure.Cause}, deploy.Notes.V...)
	if s.Sites.Status(deploy.AppID, deploy.Preview) != api.AppNotDeployed {
		message = append(message, "The previous version is still serving.")
	}
	explained := &api.Error{
		Code: api.CodeDeployFailed, DeployID: deploy.ID, Message: strings.Join(message, " "), Next: failure.Next, LogTail: tail.Lines,
	}
	if deploy.Withheld() {
		if explained.Code, explained.LogTail = api.CodeWouldReapply, nil; failure.Reason == store.ReasonCancelled {
			explained.Code = api.CodeDeployCancelled
		}
		return explained, nil
	}
	diagnosis, err := s.Diagnoser.Failed(ctx, deploy)
	if err != nil {
		// Whatever failed the deploy may fail its diagnosis too, and the outcome must still be told.
		slog.Error("diagnose deploy", "deploy", deploy.ID, "error", err)
		diagnosis = api.Diagnosis{Verdict: api.VerdictUnknown, Explanation: failure.Cause, Steps: []string{failure.Next}, Evidence: []api.Evidence{}}
	}
	explained.Diagnosis = &diagnosis
	if !strings.Contains(diagnosis.Steps[0], failure.Next) {
		explained.Next = "Follow the steps of the diagnosis. The first: " + diagnosis.Steps[0]
	}
	return explained, nil
}
