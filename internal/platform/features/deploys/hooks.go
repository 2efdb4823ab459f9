package deploys

import (
	"context"
	"errors"
	"fmt"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// Hooks give an app its repository and its service.
func (s *Service) Hooks() ops.AppHooks {
	return ops.AppHooks{
		Provision: func(ctx context.Context, app store.App, _ appconfig.Config) error { return s.Repos.Create(ctx, app.ID) },
		Pieces:    s.pieces,
		Delete:    s.removeReleases,
		Purge:     s.removeReleases,
	}
}

func (s *Service) pieces(ctx context.Context, app store.App, _ appconfig.Config) ([]api.Piece, error) {
	repository := api.Piece{Name: "repository", Ready: true, Detail: "Empty: nothing has been shipped yet."}
	if head, err := s.Repos.Head(ctx, app.ID); err != nil {
		return nil, fmt.Errorf("read repository: %w", err)
	} else if head != "" {
		repository.Detail = "The latest shipped code is " + short(head) + "."
	}
	service, err := s.servicePiece(ctx, app)
	return []api.Piece{repository, service}, err
}

func (s *Service) servicePiece(ctx context.Context, app store.App) (api.Piece, error) {
	piece := api.Piece{Name: "service"}
	switch state := s.Sites.State(app.ID, ""); {
	case state.Status == api.AppNotDeployed:
		piece.Detail = "Nothing is live yet."
	case state.Status == api.AppFailing:
		piece.Detail = "Failing. " + state.Crash.Cause
	case state.Static:
		piece.Ready, piece.Detail = true, "Serving static files."
	case state.Status == api.AppSleeping:
		piece.Ready, piece.Detail = true, "Asleep. It wakes on the next request."
	default:
		piece.Ready, piece.Detail = true, "Running."
	}

	latest, err := s.DB.LatestDeploy(ctx, app.ID, "")
	switch {
	case errors.Is(err, store.ErrNotFound):
		piece.Detail += " Run `ghosty deploy`."
	case err != nil:
		return piece, fmt.Errorf("find latest deploy: %w", err)
	case latest.Status == api.Failed:
		piece.Detail += fmt.Sprintf(" The latest deploy, %s, failed: %s", latest.ID, latest.Failure.V.Cause)
	case !latest.Status.Ended():
		piece.Detail += fmt.Sprintf(" The deploy %s is %s.", latest.ID, latest.Status)
	}
	return piece, nil
}

// removeReleases stops a deleted app, and removes its releases and logs.
func (s *Service) removeReleases(ctx context.Context, app store.App) error {
	// Its deploys have been superseded, and let go of the lock as they notice.
	layers := &s.state(app.ID).layers
	layers.Lock()
	defer layers.Unlock()
	s.Sites.StopWhere(func(running store.EnvironmentKey) bool { return running.AppID == app.ID })
	return errors.Join(s.removeLayers(ctx, app.ID, func(string) bool { return true }), s.Logs.RemoveApp(app.ID))
}
