package connections

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
)

// preset is what is known of one kind of integration. A vendor's row follows the source of its Node SDK.
type preset struct {
	name, title string
	kind        api.IntegrationKind
	address     string
	// credential says what the admin must give.
	credential string
	// header carries the credential, after scheme. With the scheme Basic, the credential is user:password.
	header, scheme string
	// keyVariable and addressVariable are set if the SDK reads both from its environment.
	keyVariable, addressVariable string
	// usage is code, in which <url> is the integration's address as an expression, and <key> its placeholder key.
	usage string
	// model is set if answers report tokens.
	model bool
}

const (
	bearer = "Bearer "
	basic  = "Basic "
	// anyHeader is the preset whose header the admin names.
	anyHeader = "header"
)

var presets = []preset{
	{
		name: "anthropic", title: "Anthropic", kind: api.IntegrationHTTP, address: "https://api.anthropic.com", credential: "An API key.",
		header: "X-Api-Key", keyVariable: "ANTHROPIC_API_KEY", addressVariable: "ANTHROPIC_BASE_URL", usage: "new Anthropic()", model: true,
	},
	{
		name: "openai", title: "OpenAI", kind: api.IntegrationHTTP, address: "https://api.openai.com/v1", credential: "An API key.",
		header: "Authorization", scheme: bearer, keyVariable: "OPENAI_API_KEY", addressVariable: "OPENAI_BASE_URL", usage: "new OpenAI()", model: true,
	},
	{
		name: "gemini", title: "Gemini", kind: api.IntegrationHTTP, address: "https://generativelanguage.googleapis.com", credential: "An API key.",
		header: "X-Goog-Api-Key", keyVariable: "GEMINI_API_KEY", addressVariable: "GOOGLE_GEMINI_BASE_URL", usage: "new GoogleGenAI({})", model: true,
	},
	{
		name: "slack", title: "Slack", kind: api.IntegrationHTTP, address: "https://slack.com/api", credential: "A bot token.",
		header: "Authorization", scheme: bearer, usage: "new WebClient(undefined, { slackApiUrl: <url> })",
	},
	{
		name: "stripe", title: "Stripe", kind: api.IntegrationHTTP, address: "https://api.stripe.com", credential: "A secret or restricted key.",
		header: "Authorization", scheme: bearer,
		usage: `const { hostname: host, port } = new URL(process.env.GHOSTY_INTEGRATIONS_URL); new Stripe("<key>", { host, port, protocol: "http" })`,
	},
	{
		name: "github", title: "GitHub", kind: api.IntegrationHTTP, address: "https://api.github.com", credential: "A personal access token.",
		header: "Authorization", scheme: "token ", usage: "new Octokit({ baseUrl: <url> })",
	},
	{
		name: "notion", title: "Notion", kind: api.IntegrationHTTP, address: "https://api.notion.com", credential: "An integration's secret.",
		header: "Authorization", scheme: bearer, usage: "new Client({ baseUrl: <url> })",
	},
	{
		name: "airtable", title: "Airtable", kind: api.IntegrationHTTP, address: "https://api.airtable.com", credential: "A personal access token.",
		header: "Authorization", scheme: bearer, keyVariable: "AIRTABLE_API_KEY", addressVariable: "AIRTABLE_ENDPOINT_URL", usage: "new Airtable()",
	},
	{
		name: "resend", title: "Resend", kind: api.IntegrationHTTP, address: "https://api.resend.com", credential: "An API key.",
		header: "Authorization", scheme: bearer, keyVariable: "RESEND_API_KEY", addressVariable: "RESEND_BASE_URL", usage: "new Resend()",
	},
	{
		name: "twilio", title: "Twilio", kind: api.IntegrationHTTP, address: "https://api.twilio.com", credential: "The account SID and auth token, as SID:token.",
		header: "Authorization", scheme: basic, usage: `fetch(<url> + "/2010-04-01/Accounts/" + accountSid + "/Messages.json", { method: "POST", body })`,
	},
	{
		name: anyHeader, title: "Another API, by header", kind: api.IntegrationHTTP, credential: "The header's whole value, such as Bearer and then the key.",
		usage: `fetch(<url> + "/path")`,
	},
	{
		name: "basic", title: "Another API, by password", kind: api.IntegrationHTTP, credential: "The user and password, as user:password.",
		header: "Authorization", scheme: basic, usage: `fetch(<url> + "/path")`,
	},
	{
		name: "postgres", title: "PostgreSQL", kind: api.IntegrationPostgres, scheme: basic,
		credential: "The role and password, as role:password. Apps can do all that the role can, so use one that can do little.",
	},
	{name: "tcp", title: "Another host and port", kind: api.IntegrationTCP},
}

func findPreset(name string) (preset, bool) {
	at := slices.IndexFunc(presets, func(p preset) bool { return p.name == name })
	if at < 0 {
		return preset{}, false
	}
	return presets[at], true
}

// headerValue spells a credential as the service takes it.
func (p preset) headerValue(credential string) string {
	if p.scheme == basic {
		credential = base64.StdEncoding.EncodeToString([]byte(credential))
	}
	return p.scheme + credential
}

// secretsIn lists the parts of a credential that must not come back.
func (p preset) secretsIn(credential string) []string {
	secret := credential
	if user, password, _ := strings.Cut(credential, ":"); p.scheme == basic {
		// Some services take their key as the user, with a filler for a password. Elsewhere the user is an id that answers hold.
		if secret = password; len(password) < 8 && len(user) >= 16 {
			secret = user
		}
	} else if _, key, found := strings.Cut(credential, " "); found {
		secret = key
	}
	return []string{credential, secret, strings.ReplaceAll(secret, "/", `\/`)} // The last is how PHP writes JSON.
}
