package apps

import (
	"context"
	"fmt"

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
	return s.decide(ctx, call, func(decision *store.PublicDecision) {
		decision.Approved = decision.Approved.With(store.PublicScope{WholeApp: in.WholeApp, Paths: in.Paths})
	})
}

func (s *Service) denyPublic(ctx context.Context, call *ops.Call, in api.PublicDecisionInput) (api.None, error) {
	return s.decide(ctx, call, func(decision *store.PublicDecision) {
		decision.Denied = decision.Denied.With(store.PublicScope{WholeApp: in.WholeApp, Paths: in.Paths})
	})
}

func (s *Service) revokePublic(ctx context.Context, call *ops.Call, _ api.AppRef) (api.None, error) {
	if call.Workspace.PublicPolicy == store.PublicAllowed {
		return api.None{}, api.Errorf(api.CodeFeatureOff, "This workspace lets apps go public without approval, so there is none to withdraw.").
			Then("Change `access` in the app's config and deploy it, or change the workspace's policy.")
	}
	return s.decide(ctx, call, func(decision *store.PublicDecision) {
		*decision = store.PublicDecision{Denied: decision.Denied.With(decision.Approved)}
	})
}

// decide changes what the admins have decided about the call's app.
func (s *Service) decide(ctx context.Context, call *ops.Call, change func(*store.PublicDecision)) (api.None, error) {
	err := s.db.Tx(ctx, func(q *store.Queries) error {
		app, err := q.App(ctx, call.App.ID)
		if err != nil {
			return err
		}
		change(&app.PublicDecision.V)
		return q.SetPublicDecision(ctx, app.ID, app.PublicDecision.V.About(app.Config.V))
	})
	if err != nil {
		return api.None{}, fmt.Errorf("store decision: %w", err)
	}
	s.db.Notify(store.TopicApp, call.App.ID)
	return api.None{}, nil
}
