package console

import (
	"strconv"
	"strings"

	"github.com/ghosty/ghosty/api"
)

func showPolicies(v *visit) error {
	settings, err := ask(v, api.GetWorkspaceSettings, api.None{})
	if err != nil {
		return err
	}
	options, err := ask(v, api.GetSignInOptions, api.None{})
	if err != nil {
		return err
	}
	if v.failed("save") {
		settings = postedPolicies(v)
	}
	return v.render(policiesPage(v, settings, options))
}

func postedPolicies(v *visit) api.WorkspaceSettings {
	allowance, err := strconv.Atoi(v.field("allowance"))
	if err != nil {
		allowance = -1 // Refused, where zero would switch diagnosis off.
	}
	return api.WorkspaceSettings{
		PublicPolicy: v.field("public"), DeviceSignIn: v.field("device_sign_in") != "", DiagnosisAllowance: allowance,
		JoinDomains: strings.Fields(strings.ReplaceAll(v.field("domains"), ",", " ")),
	}
}

func savePolicies(v *visit) error {
	return act(v, api.SetWorkspaceSettings, postedPolicies(v), "The policies are saved.")
}
