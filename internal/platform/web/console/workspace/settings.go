package workspace

import (
	"strconv"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
)

func ShowPolicies(r *page.Request) error {
	settings, err := page.Call(r, api.GetWorkspaceSettings, api.None{})
	if err != nil {
		return err
	}
	options, err := page.Call(r, api.GetSignInOptions, api.None{})
	if err != nil {
		return err
	}
	if r.Failed("save") {
		settings = postedPolicies(r)
	}
	return r.Render(policiesPage(r, settings, options))
}

func postedPolicies(r *page.Request) api.WorkspaceSettings {
	allowance, err := strconv.Atoi(r.Field("allowance"))
	if err != nil {
		allowance = -1 // Refused, where zero would switch diagnosis off.
	}
	return api.WorkspaceSettings{
		PublicPolicy: r.Field("public"), DeviceSignIn: r.Field("device_sign_in") != "", DiagnosisAllowance: allowance,
		ChatAssistants: r.Field("chat_assistants") != "", JoinDomains: strings.Fields(strings.ReplaceAll(r.Field("domains"), ",", " ")),
	}
}

func SavePolicies(r *page.Request) error {
	return page.Submit(r, api.SetWorkspaceSettings, postedPolicies(r), "The policies are saved.")
}

func ShowWebhook(r *page.Request) error {
	return page.Show(r, api.GetWebhook, api.None{}, webhookPage)
}

func SaveWebhook(r *page.Request) error {
	return page.Submit(r, api.SetWebhook, api.SetWebhookInput{URL: r.Field("url")}, "The test message was delivered, and the webhook is saved.")
}

func RemoveWebhook(r *page.Request) error {
	return page.Submit(r, api.RemoveWebhook, api.None{}, "The webhook is removed.")
}
