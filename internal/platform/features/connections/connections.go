// Package connections lets one app call a capability of another, once that is granted.
//
// Each app's process has a listener of its own, so the listener that accepts a call tells who is calling.
package connections

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// Options are what connections need.
type Options struct {
	DB       *store.Store
	Names    hosts.Names
	Logs     *logs.Store
	Sites    *routing.Table
	Send     routing.Sender
	Registry *ops.Registry
	// Waiting hears of each request that an admin must decide.
	Waiting func(store.Connection)
	// Decided hears of each decision.
	Decided func(store.Connection)
}

// Service grants connections and carries their calls.
type Service struct{ Options }

// New gives the operations their handlers.
func New(options Options) *Service {
	s, r, db := &Service{options}, options.Registry, options.DB
	ops.Bind(r, api.ConnectApp, s.connect)
	ops.Bind(r, api.ListConnections, func(ctx context.Context, call *ops.Call, _ api.AppRef) (api.ConnectionList, error) {
		return describeAll(db.AppConnections(ctx, call.App.ID))
	})
	ops.Bind(r, api.ListWorkspaceConnections, func(ctx context.Context, call *ops.Call, _ api.None) (api.ConnectionList, error) {
		return describeAll(db.WorkspaceConnections(ctx, call.Workspace.ID))
	})
	ops.Bind(r, api.ApproveConnection, func(ctx context.Context, call *ops.Call, in api.ConnectionRef) (api.Connection, error) {
		return s.decide(ctx, call, in.ID, true)
	})
	ops.Bind(r, api.RefuseConnection, func(ctx context.Context, call *ops.Call, in api.ConnectionRef) (api.Connection, error) {
		return s.decide(ctx, call, in.ID, false)
	})
	return s
}

// status follows the target's config until an admin decides. So a capability that stops being open closes to
// those who got it for free.
func status(c store.Connection) api.ConnectionStatus {
	switch {
	case c.Decision != "":
		return c.Decision
	case c.TargetConfig.V.Capabilities[c.Capability].Approval == appconfig.ApprovalOpen:
		return api.ConnectionApproved
	default:
		return api.ConnectionPending
	}
}

func (s *Service) connect(ctx context.Context, call *ops.Call, in api.ConnectInput) (api.Connection, error) {
	target, err := s.findTarget(ctx, call, in)
	if err != nil {
		return api.Connection{}, err
	}
	err = s.DB.RequestConnection(ctx, store.Connection{
		ID: store.NewID("conn"), CallerID: call.App.ID, TargetID: target.ID, Capability: in.Capability,
		RequestedBy: call.Person.Email, RequestedAt: store.Now(),
	})
	if err != nil {
		return api.Connection{}, fmt.Errorf("store request: %w", err)
	}
	stored, err := s.DB.ConnectionTo(ctx, call.App.ID, target.Name, in.Capability)
	if err != nil {
		return api.Connection{}, fmt.Errorf("find connection: %w", err)
	}

	connection := describe(stored)
	connection.Next = fmt.Sprintf("Call it from the app's server code at $GHOSTY_CONNECT_URL/%s/%s.", target.Name, in.Capability)
	if connection.Status == api.ConnectionPending {
		s.Waiting(stored)
		connection.Next = fmt.Sprintf("Ask a workspace admin to approve it at %s/w/%s/approvals. It then works at once, with no deploy. %s",
			s.Names.Console(), call.Workspace.Name, connection.Next)
	}
	return connection, nil
}

func (s *Service) findTarget(ctx context.Context, call *ops.Call, in api.ConnectInput) (store.App, error) {
	named, err := s.DB.AppsNamed(ctx, call.Workspace.ID, strings.ToLower(in.TargetApp))
	if err != nil {
		return store.App{}, fmt.Errorf("find target: %w", err)
	}
	if len(named) == 0 || named[0].DeletedAt != 0 {
		return store.App{}, api.Errorf(api.CodeAppNotFound, "The workspace %s has no app of that name to connect to.", call.Workspace.Name).
			Then("`ghosty apps` lists the apps and their capabilities.")
	}
	target := named[0]
	offered := slices.Sorted(maps.Keys(target.Config.V.Capabilities))
	switch {
	case len(offered) == 0:
		return target, api.Errorf(api.CodeNotFound, "The app %s offers no capabilities.", target.Name).
			Then("Ask its owner to declare one under capabilities in its app.config.json, and deploy it.")
	case !slices.Contains(offered, in.Capability):
		return target, api.Errorf(api.CodeNotFound, "The app %s has no capability of that name.", target.Name).Then("Use one of: %s.", strings.Join(offered, ", "))
	}
	return target, nil
}

func (s *Service) decide(ctx context.Context, call *ops.Call, id string, approve bool) (api.Connection, error) {
	connection, err := s.DB.Connection(ctx, call.Workspace.ID, id)
	if errors.Is(err, store.ErrNotFound) {
		return api.Connection{}, api.Errorf(api.CodeNotFound, "There is no such connection. One of its apps may have been deleted.").Then("Look at the list again.")
	} else if err != nil {
		return api.Connection{}, fmt.Errorf("find connection: %w", err)
	}
	_, offered := connection.TargetConfig.V.Capabilities[connection.Capability]
	switch before := status(connection); {
	case approve && !offered:
		return api.Connection{}, api.Errorf(api.CodeNotFound, "%s no longer offers %s, so nothing was approved.", connection.Target, connection.Capability).
			Then("Deny the request, or ask that app's owner to offer the capability again.")
	case approve:
		connection.Decision = api.ConnectionApproved
	case before == api.ConnectionApproved, before == api.ConnectionRevoked:
		connection.Decision = api.ConnectionRevoked
	default:
		connection.Decision = api.ConnectionDenied
	}
	connection.DecidedBy = call.Person.Email
	if err := s.DB.DecideConnection(ctx, id, connection.Decision, connection.DecidedBy); err != nil {
		return api.Connection{}, fmt.Errorf("store decision: %w", err)
	}
	call.App.Name = connection.Caller // For the audit record.
	call.Note("target_app", connection.Target)
	call.Note("capability", connection.Capability)
	s.DB.Notify(store.TopicAccess, "")
	s.Decided(connection)
	return describe(connection), nil
}

func describe(c store.Connection) api.Connection {
	return api.Connection{
		ID: c.ID, App: c.Caller, TargetApp: c.Target, Capability: c.Capability, Status: status(c),
		Description: c.TargetConfig.V.Capabilities[c.Capability].Description,
		RequestedBy: c.RequestedBy, RequestedAt: c.RequestedAt.Time(), DecidedBy: c.DecidedBy,
	}
}

func describeAll(connections []store.Connection, err error) (api.ConnectionList, error) {
	list := api.ConnectionList{Connections: []api.Connection{}}
	for _, connection := range connections {
		list.Connections = append(list.Connections, describe(connection))
	}
	return list, err
}
