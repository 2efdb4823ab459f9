// Package traffic shows what a running app does: what it prints, the requests that reach its address, and its
// answer to a request made on someone's behalf.
//
// A request is only counted in memory. That goes to the store in the background, where all servers' counts add up.
package traffic

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/hosting/supervisor"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/redact"
)

// Secrets knows what must not be shown of an app.
type Secrets interface {
	Redactor(ctx context.Context, appID string) (*redact.Redactor, error)
}

// Options are what the service needs.
type Options struct {
	DB      *store.Store
	Names   hosts.Names
	Sites   *routing.Table
	Logs    *logs.Store
	Secrets Secrets
	// Observe, if set, counts every request elsewhere too.
	Observe func(status int, took time.Duration)
}

// Service records requests and answers questions about them.
type Service struct {
	Options
	// writer names this process on the minutes that it stores.
	writer string
	// histories holds a *history for each *routing.Site.
	histories sync.Map
	// changed is set after one of them has gained something to store.
	changed atomic.Bool
}

// New returns the service. Nothing that it records is stored until Start.
func New(options Options) *Service {
	return &Service{Options: options, writer: store.NewID("run")}
}

// Bind gives its operations their handlers. It is given the edge's way in, since the edge is built on this service.
func (s *Service) Bind(r *ops.Registry, serve routing.ServeAs) {
	ops.Bind(r, api.GetAppLogs, s.getAppLogs)
	ops.Bind(r, api.ListRequests, s.listRequests)
	ops.Bind(r, api.GetTraffic, s.getTraffic)
	ops.Bind(r, api.RequestApp, func(ctx context.Context, call *ops.Call, in api.RequestAppInput) (api.AppAnswer, error) {
		return s.requestApp(ctx, call, in, serve)
	})
}

func (s *Service) getAppLogs(ctx context.Context, call *ops.Call, in api.AppLogsInput) (api.LogPage, error) {
	if _, err := s.FindSite(call, in.Preview); err != nil && in.Preview != "" {
		return api.LogPage{}, err
	}
	since, err := logs.ParseSince(in.Since, time.Now())
	if err != nil {
		return api.LogPage{}, err
	}
	const maxWaitSeconds = 30
	wait := time.Duration(ops.Amount(in.WaitSeconds, 0, maxWaitSeconds)) * time.Second
	return s.Logs.Follow(ctx, logs.Output(call.App.ID, in.Preview), logs.Query{Paging: in.Paging, Since: since, Grep: in.Grep}, wait, call.Stopping)
}

// FindSite returns the live site of the call's app, or one of its previews.
func (s *Service) FindSite(call *ops.Call, preview string) (*routing.Site, error) {
	site := s.Sites.Find(call.App.ID, preview)
	switch {
	case site != nil:
		return site, nil
	case preview == "":
		return nil, notDeployed(call.App.Name)
	default:
		return nil, api.Errorf(api.CodeNotFound, "The app %s has no preview named %.80q.", call.App.Name, preview).
			Then("Check the name, or make one with `ghosty preview`. Previews expire.")
	}
}

func notDeployed(app string) error {
	return api.Errorf(api.CodeNotDeployed, "No version of %s is running there yet.", app).
		Then("Deploy one with `ghosty deploy`. If a deploy failed, `ghosty diagnose` says why.")
}

// statusAbandoned is the customary status of a request that its sender gave up on. It is not the app's error.
const statusAbandoned = 499

// StatusOf returns the status for a request that a site failed to serve.
func StatusOf(err error) int {
	switch {
	case errors.Is(err, context.Canceled):
		return statusAbandoned
	case errors.Is(err, supervisor.ErrNotDeployed):
		return http.StatusNotFound
	case errors.Is(err, supervisor.ErrFailing), errors.Is(err, supervisor.ErrBusy):
		return http.StatusServiceUnavailable
	case errors.Is(err, context.DeadlineExceeded):
		return http.StatusGatewayTimeout
	default:
		return http.StatusBadGateway
	}
}
