package workspace

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
)

func integrationsPath(r *page.Request) string { return r.WorkspacePath() + "/integrations" }

func ShowIntegrations(r *page.Request) error {
	policies, denied := page.Call(r, api.GetIntegrationPolicies, api.None{})
	presets, noPresets := page.Call(r, api.ListIntegrationPresets, api.None{})
	list, err := page.Call(r, api.ListIntegrations, api.None{})
	if err = cmp.Or(denied, noPresets, err); err != nil {
		return err
	}
	return r.Render(integrationsPage(r, list.Integrations, presets.Presets, policies))
}

// postedNumber gives what is no number as -1, which is refused.
func postedNumber(r *page.Request, name string) int {
	n, err := strconv.Atoi(cmp.Or(strings.TrimSpace(r.Field(name)), "0"))
	if err != nil {
		return -1
	}
	return n
}

func SaveIntegrationPolicies(r *page.Request) error {
	policies := api.IntegrationPolicies{People: r.Field("people") != "", DailyMail: postedNumber(r, "mail")}
	return page.Submit(r, api.SetIntegrationPolicies, policies, "The policies are saved.")
}

func presetNamed(r *page.Request, name string) (api.IntegrationPreset, error) {
	list, err := page.Call(r, api.ListIntegrationPresets, api.None{})
	at := slices.IndexFunc(list.Presets, func(p api.IntegrationPreset) bool { return p.Name == name })
	if at < 0 {
		return api.IntegrationPreset{}, cmp.Or(err, page.NotFound())
	}
	return list.Presets[at], nil
}

func ShowNewIntegration(r *page.Request) error {
	preset, err := presetNamed(r, r.HTTP.PathValue("preset"))
	if err != nil {
		return err
	}
	in := api.SetIntegrationInput{IntegrationSettings: api.IntegrationSettings{Address: preset.Address, CallLimits: api.CallLimits{DailyCalls: 1000}}}
	if preset.Address != "" {
		in.Name = preset.Name
	}
	if r.Failed("save") {
		in = postedIntegration(r)
	}
	return r.Render(newIntegrationPage(r, preset, in))
}

func ShowIntegration(r *page.Request) error {
	details, err := page.Call(r, api.GetIntegration, integrationRef(r))
	if err != nil {
		return err
	}
	var preset api.IntegrationPreset
	if details.Kind != api.IntegrationMail {
		if preset, err = presetNamed(r, details.Preset); err != nil {
			return err
		}
	}
	in := api.SetIntegrationInput{IntegrationRef: integrationRef(r), IntegrationSettings: details.IntegrationSettings, Replace: true}
	if r.Failed("save") {
		in = postedIntegration(r)
	}
	return r.Render(integrationPage(r, details, preset, in))
}

func integrationRef(r *page.Request) api.IntegrationRef {
	return api.IntegrationRef{Name: r.HTTP.PathValue("integration")}
}

func postedLimits(r *page.Request) api.CallLimits {
	words := func(name string) []string { return strings.Fields(strings.ReplaceAll(r.Field(name), ",", " ")) }
	return api.CallLimits{Methods: words("methods"), Paths: words("paths"), DailyCalls: postedNumber(r, "daily")}
}

func postedIntegration(r *page.Request) api.SetIntegrationInput {
	existing := integrationRef(r).Name
	return api.SetIntegrationInput{
		IntegrationRef: api.IntegrationRef{Name: cmp.Or(existing, r.Field("name"))}, Replace: existing != "",
		Credential: r.Field("credential"), TestCredential: r.Field("test_credential"),
		IntegrationSettings: api.IntegrationSettings{
			Preset: r.Field("preset"), Description: r.Field("description"), Address: r.Field("address"), Header: r.Field("header"),
			Open: r.Field("open") != "", Private: r.Field("private") != "", Testing: r.Field("testing"), CallLimits: postedLimits(r),
		},
	}
}

func SaveIntegration(r *page.Request) error {
	saved, err := page.Call(r, api.SetIntegration, postedIntegration(r))
	if err != nil {
		return err
	}
	return r.RedirectWithNotice(integrationsPath(r)+"/"+saved.Name, "The integration is saved.")
}

func RemoveIntegration(r *page.Request) error {
	if _, err := page.Call(r, api.RemoveIntegration, api.RemoveIntegrationInput{IntegrationRef: integrationRef(r), Confirmation: r.Confirmation()}); err != nil {
		return err
	}
	return r.RedirectWithNotice(integrationsPath(r), "The integration is removed.")
}

func LimitConnection(r *page.Request) error {
	in := api.LimitConnectionInput{ConnectionRef: api.ConnectionRef{ID: r.Field("connection")}, CallLimits: postedLimits(r)}
	return page.Submit(r, api.LimitConnection, in, "The limits hold from the next call.")
}
