package connections

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// bindIntegrations gives the operations on integrations their handlers.
func (s *Service) bindIntegrations(r *ops.Registry) {
	ops.Bind(r, api.ListIntegrations, s.listIntegrations)
	ops.Bind(r, api.UseIntegration, s.useIntegration)
	ops.Bind(r, api.ListAppIntegrations, func(ctx context.Context, call *ops.Call, _ api.AppRef) (api.IntegrationList, error) {
		asked, err := s.asked(ctx, call.App.ID)
		return api.IntegrationList{Integrations: asked}, err
	})
	ops.Bind(r, api.ListIntegrationTables, s.listTables)
	ops.Bind(r, api.ListColleagues, func(ctx context.Context, call *ops.Call, _ api.None) (api.ColleagueList, error) {
		return s.People(ctx, call.Workspace.ID)
	})
	ops.Bind(r, api.ListIntegrationPresets, func(context.Context, *ops.Call, api.None) (list api.IntegrationPresetList, _ error) {
		for _, p := range presets {
			list.Presets = append(list.Presets, api.IntegrationPreset{Name: p.name, Title: p.title, Kind: p.kind, Address: p.address, Credential: p.credential})
		}
		return list, nil
	})
	ops.Bind(r, api.GetIntegration, s.getIntegration)
	ops.Bind(r, api.SetIntegration, s.setIntegration)
	ops.Bind(r, api.RemoveIntegration, s.removeIntegration)
	ops.Bind(r, api.LimitConnection, s.limitConnection)
	ops.Bind(r, api.GetIntegrationPolicies, func(ctx context.Context, call *ops.Call, _ api.None) (api.IntegrationPolicies, error) {
		policies, err := s.DB.IntegrationPolicies(ctx, call.Workspace.ID)
		return api.IntegrationPolicies(policies), err
	})
	ops.Bind(r, api.SetIntegrationPolicies, func(ctx context.Context, call *ops.Call, in api.IntegrationPolicies) (api.None, error) {
		if in.DailyMail < 0 || in.DailyMail > maxDailyCalls {
			return api.None{}, invalid(fmt.Sprintf("The mail allowance is a whole number from 0 to %d.", maxDailyCalls), "Use 0 to switch mail off.")
		}
		return api.None{}, s.DB.SetIntegrationPolicies(ctx, call.Workspace.ID, store.IntegrationPolicies(in))
	})
	ops.Bind(r, api.ListPrivateAddresses, s.listPrivateAddresses)
	ops.Bind(r, api.DecidePrivateAddress, s.decidePrivateAddress)
}

func describeIntegration(i store.Integration) api.Integration {
	if i.ID == api.MailIntegration {
		return api.Integration{
			Name: i.Name, Kind: api.IntegrationMail, IntegrationSettings: i.Settings.V,
			Usage: "nodemailer.createTransport(process.env.SMTP_URL). Members and the app's viewers need no grant.",
		}
	}
	p, _ := findPreset(i.Settings.V.Preset)
	described := api.Integration{
		Name: i.Name, Kind: p.kind, IntegrationSettings: i.Settings.V, PrivateAllowedBy: i.PrivateAllowedBy,
		KeyVariable: p.keyVariable, AddressVariable: p.addressVariable,
		Usage: strings.NewReplacer("<url>", `process.env.GHOSTY_INTEGRATIONS_URL + "/`+i.Name+`"`, "<key>", api.PlaceholderKey+i.Name).Replace(p.usage),
	}
	if p.kind != api.IntegrationHTTP {
		described.Usage = "Connect to $" + strings.Join(slices.Sorted(maps.Keys(described.Variables(""))), " and $")
	}
	return described
}

// asked lists the integrations that an app gets variables for. A refused one is among them, so that the app still
// starts and its calls say why they fail. Of two that set the same variables, an approved one comes first.
func (s *Service) asked(ctx context.Context, appID string) ([]api.Integration, error) {
	grants, err := s.DB.AskedGrants(ctx, appID)
	if err != nil {
		return nil, fmt.Errorf("list integrations: %w", err)
	}
	approved, others := []api.Integration{}, []api.Integration{}
	for _, grant := range grants {
		if statusOf(grant.Decision, grant.Settings.V.Open) == api.ConnectionApproved {
			approved = append(approved, describeIntegration(grant.Integration))
		} else {
			others = append(others, describeIntegration(grant.Integration))
		}
	}
	return append(approved, others...), nil
}

func (s *Service) listIntegrations(ctx context.Context, call *ops.Call, _ api.None) (api.IntegrationList, error) {
	list := api.IntegrationList{Integrations: []api.Integration{}}
	stored, err := s.DB.Integrations(ctx, call.Workspace.ID)
	if err != nil {
		return list, fmt.Errorf("list integrations: %w", err)
	}
	if mail, err := s.mailIntegration(ctx, call.Workspace.ID); err == nil {
		stored = append(stored, mail)
	} else if api.CodeOf(err) != api.CodeFeatureOff {
		return list, err
	}
	for _, integration := range stored {
		list.Integrations = append(list.Integrations, describeIntegration(integration))
	}
	return list, nil
}

func noSuchIntegration() *api.Error {
	return api.Errorf(api.CodeNotFound, "The workspace has no integration of that name.").
		Then("`ghosty integrations list` lists them. A workspace admin can add one in the console, under Integrations.")
}

func (s *Service) findIntegration(ctx context.Context, workspaceID, name string) (store.Integration, error) {
	switch name = strings.ToLower(strings.TrimSpace(name)); {
	case name == api.MailIntegration:
		return s.mailIntegration(ctx, workspaceID)
	case name == api.PeopleIntegration:
		return store.Integration{}, invalid("Every app can list people without asking.", "Call $GHOSTY_INTEGRATIONS_URL/people.")
	case appconfig.CheckName(name) != nil:
		return store.Integration{}, noSuchIntegration()
	}
	integration, err := s.DB.IntegrationNamed(ctx, workspaceID, name)
	if errors.Is(err, store.ErrNotFound) {
		err = noSuchIntegration()
	}
	return integration, err
}

func (s *Service) useIntegration(ctx context.Context, call *ops.Call, in api.AppIntegration) (api.Connection, error) {
	integration, err := s.findIntegration(ctx, call.Workspace.ID, in.Name)
	if err != nil {
		return api.Connection{}, err
	}
	described := describeIntegration(integration)
	next := "In the app's server code: " + strings.TrimSuffix(described.Usage, ".") + "."
	if len(described.Variables("")) > 0 {
		next += " A version that was running before it asked lacks the variables for that: deploy, or run `ghosty redeploy`."
	}
	if described.Testing == api.TestingOff {
		next += " Previews and `ghosty dev` do not get it."
	}
	if described.Private && described.PrivateAllowedBy == "" {
		next += " Its private address still waits for the server's administrator."
	}
	return s.request(ctx, call, integration.ID, "", next)
}

func (s *Service) getIntegration(ctx context.Context, call *ops.Call, in api.IntegrationRef) (details api.IntegrationDetails, err error) {
	integration, err := s.findIntegration(ctx, call.Workspace.ID, in.Name)
	if err != nil {
		return details, err
	}
	all, err := describeAll(s.DB.WorkspaceConnections(ctx, call.Workspace.ID))
	if err = cmp.Or(err, s.StoreUse(ctx)); err != nil {
		return details, err
	}
	details = api.IntegrationDetails{
		Integration: describeIntegration(integration), Use: []api.IntegrationUse{},
		Connections: slices.DeleteFunc(all.Connections, func(c api.Connection) bool { return c.Integration != integration.Name }),
	}
	uses, err := s.DB.UseByApp(ctx, call.Workspace.ID, integration.ID, today()-daysKept+1, today())
	for _, use := range uses {
		details.Use = append(details.Use, api.IntegrationUse{
			App: use.App, Testing: use.Testing, CallsToday: use.CallsToday, Calls: use.Calls, Errors: use.Errors,
			InputTokens: use.InputTokens, OutputTokens: use.OutputTokens,
		})
	}
	return details, err
}

func (s *Service) removeIntegration(ctx context.Context, call *ops.Call, in api.RemoveIntegrationInput) (api.None, error) {
	integration, err := s.findIntegration(ctx, call.Workspace.ID, in.Name)
	if err != nil {
		return api.None{}, err
	} else if integration.ID == api.MailIntegration {
		return api.None{}, invalid("Mail is built in.", "To switch it off, set its allowance to 0.")
	}
	defer s.DB.Notify(store.TopicAccess, "")
	return api.None{}, s.DB.Tx(ctx, func(q *store.Queries) error { return q.RemoveIntegration(ctx, integration.ID) })
}

func (s *Service) limitConnection(ctx context.Context, call *ops.Call, in api.LimitConnectionInput) (api.None, error) {
	connection, err := s.findConnection(ctx, call, in.ID)
	if err != nil {
		return api.None{}, err
	} else if connection.Capability != "" {
		return api.None{}, invalid("Only a grant of an integration has limits.", "A capability is limited by its own path.")
	}
	p, _ := findPreset(connection.Integration.V.Preset)
	if err := checkLimits(&in.CallLimits, p.kind); err != nil {
		return api.None{}, err
	}
	defer s.DB.Notify(store.TopicAccess, "")
	return api.None{}, s.DB.LimitConnection(ctx, in.ID, in.CallLimits)
}
