package api

import "strings"

const (
	// IntegrationsPath is the path of GHOSTY_INTEGRATIONS_URL. No app's name starts with a dot.
	IntegrationsPath = "/.integrations"
	// DevIntegrationsPath takes a WebSocket that carries one connection of an app under `ghosty dev`. Its query has app_id,
	// and name for an integration that is not HTTP.
	DevIntegrationsPath = "/dev-integrations"
	// IntegrationsTarget stands where an app's name would, in the log's note of a refused call.
	IntegrationsTarget = ".integrations"
	// PlaceholderKey, before an integration's name, is the key that an SDK is given. It opens nothing.
	PlaceholderKey = "ghosty-integration-"

	// PeopleIntegration and MailIntegration are built in.
	PeopleIntegration = "people"
	MailIntegration   = "mail"
)

// IntegrationKind is what is spoken at an integration's address.
type IntegrationKind string

const (
	IntegrationHTTP     IntegrationKind = "http"
	IntegrationPostgres IntegrationKind = "postgres"
	IntegrationTCP      IntegrationKind = "tcp"
	IntegrationMail     IntegrationKind = "mail"
)

// What previews and `ghosty dev` get of an integration.
const (
	TestingOff      = "off"
	TestingSame     = "same"
	TestingSeparate = "separate"
)

// CallLimits narrow an app's use of an integration.
type CallLimits struct {
	Methods    []string `json:"methods,omitempty" audit:"true" jsonschema:"HTTP methods. By default, any."`
	Paths      []string `json:"paths,omitempty" audit:"true" jsonschema:"Path prefixes below the integration's address. By default, any."`
	DailyCalls int      `json:"daily_calls,omitempty" audit:"true" jsonschema:"Calls, connections or recipients for one app in a day (UTC)."`
}

// IntegrationSettings are all that an admin says of an integration, apart from its credentials.
type IntegrationSettings struct {
	Preset      string `json:"preset" audit:"true" jsonschema:"One that list_integration_presets shows."`
	Description string `json:"description,omitempty"`
	Address     string `json:"address,omitempty" jsonschema:"By default, the preset's."`
	Header      string `json:"header,omitempty" jsonschema:"The header that carries the credential, for the preset header."`
	Open        bool   `json:"open,omitempty" audit:"true" jsonschema:"Any app that asks is granted it at once."`
	Testing     string `json:"testing,omitempty" audit:"true" jsonschema:"What previews and ghosty dev get: off (default), same or separate."`
	Private     bool   `json:"private,omitempty" audit:"true" jsonschema:"The address is on a private network, which a server administrator must allow."`
	CallLimits
}

// Integration is a service that apps use without holding its key.
type Integration struct {
	Name string          `json:"name"`
	Kind IntegrationKind `json:"kind"`
	IntegrationSettings
	PrivateAllowedBy string `json:"private_allowed_by,omitempty"`
	Usage            string `json:"usage" jsonschema:"How an app's code uses it."`
	// KeyVariable and AddressVariable are read by the vendor's SDK.
	KeyVariable     string `json:"key_variable,omitempty"`
	AddressVariable string `json:"address_variable,omitempty"`
}

// Variables are what an app gets for an integration whose listener is at host:port.
func (i Integration) Variables(address string) map[string]string {
	prefix := "INTEGRATION_" + strings.ToUpper(strings.ReplaceAll(i.Name, "-", "_"))
	switch {
	case i.Kind == IntegrationPostgres:
		return map[string]string{prefix + "_URL": "postgres://app:unused@" + address + "/" + i.Name + "?sslmode=disable"}
	case i.Kind == IntegrationTCP:
		host, port, _ := strings.Cut(address, ":")
		return map[string]string{prefix + "_HOST": host, prefix + "_PORT": port}
	case i.KeyVariable != "":
		return map[string]string{i.KeyVariable: PlaceholderKey + i.Name, i.AddressVariable: "http://" + address + IntegrationsPath + "/" + i.Name}
	}
	return nil
}

// AddTo appends the Variables to env, unless it has one of them: an app's own key must not be sent here, nor ours there.
func (i Integration) AddTo(env []string, address string) []string {
	variables := i.Variables(address)
	for _, pair := range env {
		if name, value, _ := strings.Cut(pair, "="); value != "" && variables[name] != "" {
			return env
		}
	}
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	return env
}

type IntegrationList struct {
	Integrations []Integration `json:"integrations"`
}

// IntegrationPreset is a kind of integration that an admin can add.
type IntegrationPreset struct {
	Name       string          `json:"name"`
	Title      string          `json:"title"`
	Kind       IntegrationKind `json:"kind"`
	Address    string          `json:"address,omitempty"`
	Credential string          `json:"credential,omitempty" jsonschema:"What to give as the credential. Empty if it takes none."`
}

type IntegrationPresetList struct {
	Presets []IntegrationPreset `json:"presets"`
}

type IntegrationRef struct {
	Name string `json:"name" audit:"true" jsonschema:"The integration's name."`
}

type SetIntegrationInput struct {
	IntegrationRef
	IntegrationSettings
	Replace        bool   `json:"replace,omitempty" jsonschema:"Change the integration of that name, instead of adding one."`
	Credential     string `json:"credential,omitempty" jsonschema:"Never shown again. Empty keeps it, unless the address changes."`
	TestCredential string `json:"test_credential,omitempty" jsonschema:"For previews and ghosty dev, if testing is separate."`
}

type RemoveIntegrationInput struct {
	IntegrationRef
	Confirmation
}

func (in RemoveIntegrationInput) Subject() string { return in.Name }

type AppIntegration struct {
	AppRef
	IntegrationRef
}

// IntegrationUse is what one app did with an integration in the last 30 days.
type IntegrationUse struct {
	App          string `json:"app"`
	Testing      bool   `json:"testing,omitempty" jsonschema:"These are its previews and ghosty dev."`
	CallsToday   int64  `json:"calls_today"`
	Calls        int64  `json:"calls"`
	Errors       int64  `json:"errors"`
	InputTokens  int64  `json:"input_tokens"`
	OutputTokens int64  `json:"output_tokens"`
}

type IntegrationDetails struct {
	Integration
	Connections []Connection     `json:"connections"`
	Use         []IntegrationUse `json:"use"`
}

type LimitConnectionInput struct {
	ConnectionRef
	CallLimits
}

// IntegrationPolicies govern what every app has without asking.
type IntegrationPolicies struct {
	People    bool `json:"people" audit:"true" jsonschema:"Whether apps and assistants may list the workspace's members."`
	DailyMail int  `json:"daily_mail" audit:"true" jsonschema:"Recipients that each app may write to in a day. Zero switches mail off."`
}

// PrivateAddress is an integration that asks for, or has, a way into a private network.
type PrivateAddress struct {
	ID        string `json:"integration_id"`
	Workspace string `json:"workspace"`
	Name      string `json:"name"`
	Address   string `json:"address"`
	AllowedBy string `json:"allowed_by,omitempty"`
}

type PrivateAddressList struct {
	Addresses []PrivateAddress `json:"addresses"`
}

type DecidePrivateAddressInput struct {
	ID      string `json:"integration_id" audit:"true"`
	Address string `json:"address" audit:"true" jsonschema:"The address that was shown. It must not have changed since."`
	Allow   bool   `json:"allow" audit:"true"`
}

// Colleague is a member, as the identity headers describe them.
type Colleague struct {
	ID    string `json:"id"`
	Email string `json:"email"`
	Name  string `json:"name"`
	Role  string `json:"role"`
}

type ColleagueList struct {
	People []Colleague `json:"people"`
}

type IntegrationTable struct {
	Name    string   `json:"name"`
	Columns []Column `json:"columns"`
}

type IntegrationTableList struct {
	Tables    []IntegrationTable `json:"tables"`
	Truncated bool               `json:"truncated,omitempty"`
}

var (
	ListIntegrations = define[None, IntegrationList](Spec{
		Name: "list_integrations", Summary: "List the company's services that apps can use with no key.", Needs: Member, Effect: Read, AppTokens: true,
	})
	UseIntegration = define[AppIntegration, Connection](Spec{
		Name: "use_integration", Summary: "Ask for an integration.", Needs: Collaborator, Effect: Write, AppTokens: true,
	})
	ListAppIntegrations = define[AppRef, IntegrationList](Spec{
		Name: "list_app_integrations", Summary: "List the integrations that an app has asked for.", Needs: Collaborator, Effect: Read,
	})
	ListIntegrationTables = define[AppIntegration, IntegrationTableList](Spec{
		Name: "list_integration_tables", Summary: "List a granted PostgreSQL integration's tables.", Needs: Collaborator, Effect: Read, Audited: true,
	})
	ListColleagues = define[None, ColleagueList](Spec{
		Name: "list_colleagues", Summary: "List the workspace's members, with the ids that apps see.", Needs: Member, Effect: Read,
	})

	ListIntegrationPresets = define[None, IntegrationPresetList](Spec{
		Name: "list_integration_presets", Summary: "List the kinds of integration that can be added.", Needs: Admin, Effect: Read,
	})
	GetIntegration = define[IntegrationRef, IntegrationDetails](Spec{
		Name: "get_integration", Summary: "Tell an integration's settings, grants and use by app.", Needs: Admin, Effect: Read,
	})
	SetIntegration = define[SetIntegrationInput, Integration](Spec{
		Name: "set_integration", Summary: "Add an integration, or change its settings or credentials.", Needs: Admin, Effect: Write, ConsoleOnly: true,
	})
	RemoveIntegration = define[RemoveIntegrationInput, None](Spec{
		Name: "remove_integration", Summary: "Remove an integration, with its credentials and grants.", Needs: Admin, Effect: Destructive, ConsoleOnly: true,
	})
	LimitConnection = define[LimitConnectionInput, None](Spec{
		Name: "limit_connection", Summary: "Give one app its own limits on an integration.", Needs: Admin, Effect: Write, ConsoleOnly: true,
	})
	GetIntegrationPolicies = define[None, IntegrationPolicies](Spec{
		Name: "get_integration_policies", Summary: "Tell whether apps may list people and send mail.", Needs: Admin, Effect: Read,
	})
	SetIntegrationPolicies = define[IntegrationPolicies, None](Spec{
		Name: "set_integration_policies", Summary: "Say whether apps may list people and send mail.", Needs: Admin, Effect: Write, ConsoleOnly: true,
	})
	ListPrivateAddresses = define[None, PrivateAddressList](Spec{
		Name: "list_private_addresses", Summary: "List the integrations on private networks.", Needs: ServerAdmin, Effect: Read, ConsoleOnly: true,
	})
	DecidePrivateAddress = define[DecidePrivateAddressInput, None](Spec{
		Name: "decide_private_address", Summary: "Open or close the way to an integration on a private network.", Needs: ServerAdmin, Effect: Write, ConsoleOnly: true,
	})
)
