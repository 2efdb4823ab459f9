package apps

import (
	"context"
	"fmt"
	"slices"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/access"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

func (s *Service) listPublicRequests(ctx context.Context, call *ops.Call, _ api.None) (api.PublicRequestList, error) {
	list := api.PublicRequestList{Requests: []api.PublicRequest{}, Denied: []api.PublicRequest{}, Approved: []api.PublicRequest{}}
	if call.Workspace.PublicPolicy != store.PublicApproval {
		return list, nil
	}
	entries, err := s.db.MaybePublic(ctx, call.Workspace.ID, call.Person)
	for _, entry := range entries {
		request := func(wholeApp bool, paths []string) api.PublicRequest {
			return api.PublicRequest{App: entry.Name, AppID: entry.ID, Owner: entry.Owner, WholeApp: wholeApp, Paths: paths}
		}
		exposure := access.ExposureOf(entry.App, store.PublicApproval)
		if withheld := request(exposure.Withheld.WholeApp, exposure.Withheld.Paths); exposure.Waiting {
			list.Requests = append(list.Requests, withheld)
		} else if exposure.Held != "" {
			list.Denied = append(list.Denied, withheld)
		}
		if wholeApp := exposure.Access == appconfig.AccessPublic; wholeApp || len(exposure.PublicPaths) > 0 {
			list.Approved = append(list.Approved, request(wholeApp, exposure.PublicPaths))
		}
	}
	return list, err
}

func (s *Service) approvePublic(ctx context.Context, call *ops.Call, in api.PublicDecisionInput) (api.None, error) {
	if call.Workspace.PublicPolicy == store.PublicForbidden {
		return api.None{}, api.Errorf(api.CodeFeatureOff, "This workspace does not allow public apps.").Then("Change its policy in the workspace's settings first.")
	}
	return s.decide(ctx, call, func(app *store.App) error {
		decision := &app.PublicDecision.V
		decision.Approved = decision.Approved.With(store.PublicScope{WholeApp: in.WholeApp, Paths: in.Paths})
		return checkStillAsked(*app, in)
	})
}

// checkStillAsked refuses a decision about something that the app's config no longer opens to the public.
func checkStillAsked(app store.App, in api.PublicDecisionInput) error {
	config := app.Config.V
	dropped := func(path string) bool { return !slices.Contains(config.PublicPaths, path) }
	if in.WholeApp && config.Access != appconfig.AccessPublic || slices.ContainsFunc(in.Paths, dropped) || !in.WholeApp && len(in.Paths) == 0 {
		return api.Errorf(api.CodeNotFound, "%s no longer asks for that, so nothing was changed.", app.Name).Then("Look at what is waiting now.")
	}
	return nil
}

func (s *Service) denyPublic(ctx context.Context, call *ops.Call, in api.PublicDecisionInput) (api.None, error) {
	return s.decide(ctx, call, func(app *store.App) error {
		exposure := access.ExposureOf(*app, call.Workspace.PublicPolicy)
		open := func(path string) bool { return slices.Contains(exposure.PublicPaths, path) }
		if exposure.Access == appconfig.AccessPublic || slices.ContainsFunc(in.Paths, open) {
			return api.Errorf(api.CodeInvalidInput, "That has been allowed meanwhile, so %s is open to the public, and nothing was denied.", app.Name).
				Then("To close it, withdraw the approval under Approvals, or change the workspace's policy.")
		}
		decision := &app.PublicDecision.V
		decision.Denied = decision.Denied.With(store.PublicScope{WholeApp: in.WholeApp, Paths: in.Paths})
		return checkStillAsked(*app, in)
	})
}

func (s *Service) revokePublic(ctx context.Context, call *ops.Call, _ api.AppRef) (api.None, error) {
	if call.Workspace.PublicPolicy == store.PublicAllowed {
		return api.None{}, api.Errorf(api.CodeFeatureOff, "This workspace lets apps go public without approval, so there is none to withdraw.").
			Then("Change `access` in the app's config and deploy it, or change the workspace's policy.")
	}
	return s.decide(ctx, call, func(app *store.App) error {
		decision := &app.PublicDecision.V
		*decision = store.PublicDecision{Denied: decision.Denied.With(decision.Approved)}
		return nil
	})
}

// decide changes what the admins have decided about the call's app.
func (s *Service) decide(ctx context.Context, call *ops.Call, change func(*store.App) error) (api.None, error) {
	err := s.db.Tx(ctx, func(q *store.Queries) error {
		app, err := q.App(ctx, call.App.ID)
		if err != nil {
			return err
		}
		if err := change(&app); err != nil {
			return err
		}
		return q.SetPublicDecision(ctx, app.ID, app.PublicDecision.V.About(app.Config.V))
	})
	if err != nil {
		return api.None{}, fmt.Errorf("store decision: %w", err)
	}
	s.db.Notify(store.TopicApp, call.App.ID)
	return api.None{}, nil
}
