package notifications

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/access"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// Event is news of the server itself.
type Event struct {
	Kind        api.NotificationKind
	Title, Text string
}

// Administrators tells the server's administrators, at most once a day for each title. The news is stored when it returns.
func (s *Service) Administrators(ctx context.Context, event Event) {
	people, err := s.DB.ServerAdmins(ctx)
	if err == nil {
		err = s.tell(ctx, store.Notification{Kind: event.Kind, Subject: event.Title, Title: event.Title, Detail: event.Text, Path: "/notifications"}, people)
	}
	if err != nil {
		slog.Error("notify administrators", "title", event.Title, "error", err)
	}
}

// ConnectionRequested tells the workspace's admins of a request that waits for them.
func (s *Service) ConnectionRequested(request store.Connection) {
	s.about(request.CallerID, func(ctx context.Context, _ store.App, workspace store.Workspace) error {
		return s.askAdmins(ctx, workspace, store.Notification{
			Kind: api.NotifyConnectionRequest, App: request.Caller, Subject: fmt.Sprint(request.ID, " ", request.RequestedAt),
			Title:  fmt.Sprintf("%s asks to call %s", request.Caller, request.Target),
			Detail: fmt.Sprintf("%s asked for %s. It waits for an admin's approval.", request.RequestedBy, askedFor(request)),
		})
	})
}

func askedFor(request store.Connection) string {
	if request.Capability == "" {
		return "the integration " + request.Target
	}
	return "the capability " + request.Capability
}

// ConnectionDecided closes the admins' notification, and tells the builders of the app that asked of a refusal.
func (s *Service) ConnectionDecided(request store.Connection) {
	s.about(request.CallerID, func(ctx context.Context, app store.App, workspace store.Workspace) error {
		outcome := fmt.Sprintf("The use of %s was %s by %s.", askedFor(request), request.Decision, request.DecidedBy)
		if _, err := s.DB.SettleNotifications(ctx, api.NotifyConnectionRequest, request.ID, outcome); err != nil || request.Decision == api.ConnectionApproved {
			return err
		}
		return s.tellBuilders(ctx, app, workspace, store.Notification{
			Kind: api.NotifyDenied, Subject: fmt.Sprint(request.ID, " ", request.RequestedAt), Path: "/connections",
			Title: fmt.Sprintf("%s may not call %s", request.Caller, request.Target), Detail: outcome,
		})
	})
}

// DeployFailed tells the author of a deploy to the live app. Of the failures since one version went live only the
// first is told, so an assistant's retries flood nobody.
func (s *Service) DeployFailed(deploy store.Deploy) {
	if deploy.Preview != "" || deploy.Withheld() || deploy.Email == store.ByServer {
		return
	}
	s.about(deploy.AppID, func(ctx context.Context, app store.App, workspace store.Workspace) error {
		author, err := s.DB.PersonByEmail(ctx, deploy.Email)
		if err != nil {
			return fmt.Errorf("find author: %w", err)
		}
		live, err := s.DB.LiveBefore(ctx, app.ID, deploy.Number)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return fmt.Errorf("find live deploy: %w", err)
		}
		news := store.Notification{
			Kind: api.NotifyDeployFailed, Subject: fmt.Sprint(app.ID, " ", live.ID, " ", author.ID, " ", deploy.Kind == api.KindRestart),
			WorkspaceID: workspace.ID, Workspace: workspace.Name, App: app.Name, Path: appPath(workspace, app) + "/deploys/" + deploy.ID,
			Title: "A deploy of " + app.Name + " failed", Detail: "What " + author.Email + " shipped did not go live.",
		}
		if deploy.Kind == api.KindRestart {
			news.Title, news.Detail = app.Name+" did not restart", "It went on with its old secrets, without the change that "+author.Email+" made."
		}
		return s.tell(ctx, news, []store.Person{author})
	})
}

// publicSettled closes the admins' notification of a request to go public, and tells the builders if it was denied.
func (s *Service) publicSettled(ctx context.Context, app store.App, workspace store.Workspace, exposure access.Exposure) error {
	outcome := "This no longer waits. " + exposure.String()
	if settled, err := s.DB.SettleNotifications(ctx, api.NotifyPublicRequest, app.ID, outcome); err != nil || !settled || exposure.Held == "" {
		return err
	}
	return s.tellBuilders(ctx, app, workspace, store.Notification{
		Kind: api.NotifyDenied, Subject: fmt.Sprint(app.ID, " ", store.Now()), Title: app.Name + " may not go public", Detail: exposure.Held,
	})
}

// appChanged tells the admins if the app now waits for approval to go public, and if it no longer does.
func (s *Service) appChanged(appID string) {
	if appID == "" {
		return
	}
	s.about(appID, func(ctx context.Context, app store.App, workspace store.Workspace) error {
		// One at a time, and each on the latest config, or a slow one could undo a later one's work.
		s.judging.Lock()
		defer s.judging.Unlock()
		app, err := s.DB.App(ctx, app.ID)
		if err != nil {
			return err
		}
		exposure := access.ExposureOf(app, workspace.PublicPolicy)
		if !exposure.Waiting {
			return s.publicSettled(ctx, app, workspace, exposure)
		}
		what := "the whole app"
		if !exposure.Withheld.WholeApp {
			what = strings.Join(exposure.Withheld.Paths, ", ")
		}
		return s.askAdmins(ctx, workspace, store.Notification{
			Kind: api.NotifyPublicRequest, App: app.Name, Subject: fmt.Sprintf("%s %.500s", app.ID, what),
			Title:  app.Name + " asks to go public",
			Detail: fmt.Sprintf("Anyone could open %.500s without signing in. It stays private until an admin approves.", what),
		})
	})
}

// CrashLoop tells an app's builders that its live version keeps stopping.
func (s *Service) CrashLoop(appID, deployID, cause string) {
	s.about(appID, func(ctx context.Context, app store.App, workspace store.Workspace) error {
		return s.tellBuilders(ctx, app, workspace, store.Notification{
			Kind: api.NotifyCrashLoop, Subject: deployID, Title: app.Name + " keeps crashing", Detail: cause,
		})
	})
}

// AllowanceNearlyUsed tells an app's builders that its data, or a preview's, has nearly used its disk allowance.
func (s *Service) AllowanceNearlyUsed(appID, use string, allowance int64) {
	s.about(appID, func(ctx context.Context, app store.App, workspace store.Workspace) error {
		return s.tellBuilders(ctx, app, workspace, store.Notification{
			Kind: api.NotifyDiskAllowance, Subject: fmt.Sprint(app.ID, " ", allowance), Path: "/settings",
			Title: app.Name + " has nearly used its disk allowance", Detail: use,
		})
	})
}

// NotResponding tells an app's builders that its live version hung, and was restarted.
func (s *Service) NotResponding(appID, deployID, cause string) {
	s.about(appID, func(ctx context.Context, app store.App, workspace store.Workspace) error {
		return s.tellBuilders(ctx, app, workspace, store.Notification{
			Kind: api.NotifyNotResponding, Subject: deployID, Title: app.Name + " stopped responding", Detail: cause,
		})
	})
}

// Interrupted tells an app's builders that its live version was stopped for its memory although it was not idle.
func (s *Service) Interrupted(appID, deployID, loss string) {
	s.about(appID, func(ctx context.Context, app store.App, workspace store.Workspace) error {
		return s.tellBuilders(ctx, app, workspace, store.Notification{
			Kind: api.NotifyWorkInterrupted, Subject: deployID, Path: "/logs", Title: app.Name + " was stopped to make room",
			Detail: "The server ran out of memory for apps. " + loss + ` To prevent this, set "alwaysOn" in app.config.json, or ask the server's administrator for more memory.`,
		})
	})
}

// RebuildFailed tells an app's builders that it could not follow a change of the server's Node, Python or Go.
func (s *Service) RebuildFailed(appID, change, detail string) {
	s.about(appID, func(ctx context.Context, app store.App, workspace store.Workspace) error {
		return s.tellBuilders(ctx, app, workspace, store.Notification{
			Kind: api.NotifyRebuildFailed, Subject: app.ID + " " + change, Path: "/deploys", Title: app.Name + " could not be rebuilt", Detail: detail,
		})
	})
}

// RoutineFailed tells an app's builders of a run that failed.
func (s *Service) RoutineFailed(run store.RoutineRun) {
	s.about(run.AppID, func(ctx context.Context, app store.App, workspace store.Workspace) error {
		return s.tellBuilders(ctx, app, workspace, store.Notification{
			Kind: api.NotifyRoutineFailed, Subject: app.ID + " " + run.Routine, Path: "/routines",
			Title: fmt.Sprintf("The routine %s of %s failed", run.Routine, app.Name), Detail: run.Detail,
		})
	})
}

// ProofMissing tells the admins, who add domains, that one is about to stop or has stopped.
func (s *Service) ProofMissing(appID string, domain api.Domain) {
	s.about(appID, func(ctx context.Context, app store.App, workspace store.Workspace) error {
		news := store.Notification{
			Kind: api.NotifyDomainProof, App: app.Name, Path: appPath(workspace, app) + "/domains",
			Title: fmt.Sprintf("%s will stop serving %s", domain.Domain, app.Name), Detail: domain.Next,
		}
		if !domain.Verified {
			news.Title = fmt.Sprintf("%s has stopped serving %s", domain.Domain, app.Name)
			news.Detail = "Its TXT record has been missing from DNS for days. Put it back, or remove the domain."
		}
		news.Subject = app.ID + " " + news.Title
		return s.tellAdmins(ctx, workspace, news)
	})
}

func appPath(workspace store.Workspace, app store.App) string {
	return "/w/" + workspace.Name + "/apps/" + app.Name
}

// about runs tell in the background, unless the app has been deleted.
func (s *Service) about(appID string, tell func(context.Context, store.App, store.Workspace) error) {
	s.later("notify", func(ctx context.Context) error {
		app, err := s.DB.App(ctx, appID)
		if err != nil || app.DeletedAt != 0 {
			return err
		}
		workspace, err := s.DB.Workspace(ctx, app.WorkspaceID)
		if err != nil {
			return err
		}
		return tell(ctx, app, workspace)
	})
}

// askAdmins leads them to the page of approvals.
func (s *Service) askAdmins(ctx context.Context, workspace store.Workspace, request store.Notification) error {
	request.Path = "/w/" + workspace.Name + "/approvals"
	return s.tellAdmins(ctx, workspace, request)
}

func (s *Service) tellAdmins(ctx context.Context, workspace store.Workspace, news store.Notification) error {
	admins, err := s.DB.WorkspaceAdmins(ctx, workspace.ID)
	if err != nil {
		return fmt.Errorf("list admins: %w", err)
	}
	news.WorkspaceID, news.Workspace = workspace.ID, workspace.Name
	return s.tell(ctx, news, admins)
}

// tellBuilders takes a path below the app's page. If nobody is left to look after the app, it tells the admins.
func (s *Service) tellBuilders(ctx context.Context, app store.App, workspace store.Workspace, news store.Notification) error {
	people, err := s.DB.Builders(ctx, app)
	if err == nil && len(people) == 0 {
		people, err = s.DB.WorkspaceAdmins(ctx, workspace.ID)
	}
	if err != nil {
		return fmt.Errorf("list builders: %w", err)
	}
	news.WorkspaceID, news.Workspace, news.App = workspace.ID, workspace.Name, app.Name
	news.Path = appPath(workspace, app) + news.Path
	return s.tell(ctx, news, people)
}
