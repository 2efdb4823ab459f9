package console

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/ui"
)

const connectPath = "/connect/device"

func showConnect(v *visit) error {
	code := strings.TrimSpace(v.query("code"))
	switch {
	case v.query("outcome") != "":
		return v.render(decidedPage(v, v.query("outcome") == "approved"))
	// Only a wrong choice of workspace leaves the request open.
	case code == "", v.failure != nil && v.failure.Code != api.CodeNoAccess:
		return v.render(typeCodePage(v))
	}
	request, err := ask(v, api.GetSignInRequest, api.SignInCode{Code: code})
	if failure, ok := errors.AsType[*api.Error](err); ok {
		v.failure = failure
		return v.render(typeCodePage(v))
	}
	if request.Browser {
		v.letFormsLeave()
	}
	return v.render(approvePage(v, request, newPicker(v.account.Workspaces, request)))
}

// picker is the choice of a workspace for a request.
type picker struct {
	options []ui.Option
	// picked has no value if there is nothing to choose from.
	picked ui.Option
	// outsider is set if the request suggests a workspace that the person is not in.
	outsider bool
}

func newPicker(workspaces []api.Membership, request api.SignInRequest) picker {
	var p picker
	for _, workspace := range workspaces {
		option := ui.Option{Value: workspace.ID, Label: workspace.Name}
		if !workspace.DeviceSignIn && !request.Browser {
			option.Disabled, option.Hint = true, "Needs `ghosty login --browser`."
		} else if p.picked.Value == "" || workspace.Name == request.Workspace {
			p.picked = option
		}
		p.options = append(p.options, option)
	}
	p.outsider = request.Workspace != "" && !slices.ContainsFunc(workspaces, func(m api.Membership) bool { return m.Name == request.Workspace })
	return p
}

func approveSignIn(v *visit) error {
	v.caller.WorkspaceID = v.field("workspace")
	return decide(v, api.ApproveSignIn, "approved")
}

func denySignIn(v *visit) error { return decide(v, api.DenySignIn, "denied") }

func decide(v *visit, op api.Op[api.SignInCode, api.SignInDecision], outcome string) error {
	decision, err := ask(v, op, api.SignInCode{Code: v.r.Form.Get("code")})
	if err != nil {
		return err
	}
	return v.redirect(cmp.Or(decision.Redirect, connectPath+"?outcome="+outcome))
}
