// Package connections lets one app call a capability of another, or one of the workspace's integrations, once that is
// granted. It also gives apps the workspace's people, and mail.
//
// Each app's process has a listener of its own, so the listener that accepts a call tells who is calling.
package connections

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/hosts"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/infra/vault"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/redact"
)

// Options are what connections need.
type Options struct {
	DB       *store.Store
	Names    hosts.Names
	Logs     *logs.Store
	Sites    *routing.Table
	Send     routing.Sender
	Registry *ops.Registry
	Vault    *vault.Vault
	Secrets  interface {
		Redactor(ctx context.Context, appID string) (*redact.Redactor, error)
	}
	// Permits is the outbound policy, for any address or for one that a server administrator has allowed.
	Permits func(address netip.Addr, private bool) bool
	// ServePostgres signs a client in with a config, or with none refuses it.
	ServePostgres func(ctx context.Context, client net.Conn, config *pgconn.Config, explain func(error) string)
	Notifier      interface {
		IntegrationUsedUp(use store.UseKey, name string, refusal *api.Error)
		PrivateAddressRequested(ctx context.Context, workspace, name, address string)
		CanMail(ctx context.Context) (bool, error)
		MailAs(ctx context.Context, name string, to []string, message []byte) error
	}
	// Waiting hears of each request that an admin must decide.
	Waiting func(store.Connection)
	// Decided hears of each decision.
	Decided func(store.Connection)
}

// Service grants connections and carries their calls.
type Service struct {
	Options
	meters meters
	// transports are for public and for private addresses, so that neither reuses a connection that only the other may open.
	transports map[bool]*http.Transport
	// credentials holds an *opened for each integration, and another for its previews.
	credentials sync.Map
}

// New gives the operations their handlers.
func New(options Options) *Service {
	s, r, db := &Service{Options: options}, options.Registry, options.DB
	s.meters.all, s.transports = map[store.UseKey]*meter{}, map[bool]*http.Transport{false: s.newTransport(false), true: s.newTransport(true)}
	s.bindIntegrations(r)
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
	return statusOf(c.Decision, c.Integration.V.Open || c.TargetConfig.V.Capabilities[c.Capability].Approval == appconfig.ApprovalOpen)
}

func statusOf(decision api.ConnectionStatus, open bool) api.ConnectionStatus {
	switch {
	case decision != "":
		return decision
	case open:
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
	return s.request(ctx, call, target.ID, in.Capability, fmt.Sprintf("Call it from the app's server code at $GHOSTY_CONNECT_URL/%s/%s.", target.Name, in.Capability))
}

// request asks for a capability, or with none for an integration. Usage says what to do once it is granted.
func (s *Service) request(ctx context.Context, call *ops.Call, targetID, capability, usage string) (api.Connection, error) {
	err := s.DB.RequestConnection(ctx, store.Connection{
		ID: store.NewID("conn"), CallerID: call.App.ID, TargetID: targetID, Capability: capability,
		RequestedBy: call.Person.Email, RequestedAt: store.Now(),
	})
	if err != nil {
		return api.Connection{}, fmt.Errorf("store request: %w", err)
	}
	stored, err := s.DB.ConnectionBetween(ctx, call.App.ID, targetID, capability)
	if err != nil {
		return api.Connection{}, fmt.Errorf("find connection: %w", err)
	}

	connection := describe(stored)
	connection.Next = usage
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

func (s *Service) findConnection(ctx context.Context, call *ops.Call, id string) (store.Connection, error) {
	connection, err := s.DB.Connection(ctx, call.Workspace.ID, id)
	if errors.Is(err, store.ErrNotFound) {
		err = api.Errorf(api.CodeNotFound, "There is no such connection. One of its apps may have been deleted.").Then("Look at the list again.")
	}
	return connection, err
}

func (s *Service) decide(ctx context.Context, call *ops.Call, id string, approve bool) (api.Connection, error) {
	connection, err := s.findConnection(ctx, call, id)
	if err != nil {
		return api.Connection{}, fmt.Errorf("find connection: %w", err)
	}
	_, offered := connection.TargetConfig.V.Capabilities[connection.Capability]
	switch before := status(connection); {
	case approve && !offered && connection.Capability != "":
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
	if connection.Capability == "" {
		call.Note("integration", connection.Target)
	} else {
		call.Note("target_app", connection.Target)
		call.Note("capability", connection.Capability)
	}
	s.DB.Notify(store.TopicAccess, "")
	s.Decided(connection)
	return describe(connection), nil
}

func describe(c store.Connection) api.Connection {
	described := api.Connection{
		ID: c.ID, App: c.Caller, TargetApp: c.Target, Capability: c.Capability, Status: status(c),
		Description: c.TargetConfig.V.Capabilities[c.Capability].Description,
		RequestedBy: c.RequestedBy, RequestedAt: c.RequestedAt.Time(), DecidedBy: c.DecidedBy,
	}
	if c.Capability == "" {
		described.TargetApp, described.Integration, described.Description, described.Limits = "", c.Target, c.Integration.V.Description, c.Limits.V
	}
	if c.TargetID == api.MailIntegration {
		described.Description = mailDescription
	}
	return described
}

func describeAll(connections []store.Connection, err error) (api.ConnectionList, error) {
	list := api.ConnectionList{Connections: []api.Connection{}}
	for _, connection := range connections {
		list.Connections = append(list.Connections, describe(connection))
	}
	return list, err
}
