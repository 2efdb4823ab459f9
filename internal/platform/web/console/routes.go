package console

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/platform/web/console/ui"
)

func (c *Console) addRoutes() {
	c.mux.Handle("GET "+ui.AssetPrefix, ui.Assets())
	c.mux.Handle("/", c.handler(anyone, func(*visit) error { return noSuchPage() }))

	c.page("/sign-in", anyone, showSignIn, actions{"": signIn})
	c.page("/sign-out", anyone, func(v *visit) error { return v.redirect("/") }, actions{"": signOut})
	c.page("/sign-in/{token}", anyone, showSignInLink, actions{"": useSignInLink})
	c.page("/setup/{token}", anyone, showSetup, actions{"": setUp})
	c.page("/invite/{token}", anyone, showInvite, actions{"": acceptInvite})
	c.page("/reset/{token}", anyone, showReset, actions{"": resetPassword})
	c.page("/sso/start", anyone, startSSO)
	c.page(api.SSOCallback, anyone, finishSSO)

	c.page("/{$}", signedIn, showHome)
	c.page("/notifications", signedIn, showNotifications)
	c.page("/shared", signedIn, showShared)
	c.page("/connect/device", signedIn, showConnect, actions{"approve": approveSignIn, "deny": denySignIn})
	c.page("/settings", signedIn, showAccount, actions{"rename": renameAccount, "password": changePassword})
	c.page("/settings/devices", signedIn, showDevices, actions{"revoke": revokeDevice, "revoke-all": revokeAllDevices, "token": createAppToken})

	c.page("/admin", signedIn, showWorkspaces, actions{"create": createWorkspace})
	c.page("/admin/people", signedIn, showPeople)
	c.page("/admin/people/{email}", signedIn, showPerson, actions{
		"reset": createResetLink, "admin": setServerAdmin, "deactivate": deactivatePerson, "reactivate": reactivatePerson,
	})
	c.page("/admin/mail", signedIn, showMail, actions{"save": saveMail, "remove": removeMail})
	c.page("/admin/audit", signedIn, showServerAudit)
	c.page("/admin/audit/export", signedIn, exportServerAudit)
	c.page("/admin/sso", signedIn, showSSO, actions{"save": saveSSO, "remove": removeSSO})

	const workspace = "/w/{workspace}"
	c.page(workspace, inWorkspace, showCatalogue)
	c.page(workspace+"/new", inWorkspace, showNewApp, actions{"start": startApp})
	c.page(workspace+"/agents", inWorkspace, showAgents, actions{"delete": deleteAgent})
	c.page(workspace+"/agents/{agent}", inWorkspace, showAgent)
	c.page(workspace+"/members", inWorkspace, showMembers, actions{"invite": inviteMembers, "cancel": cancelInvite})
	c.page(workspace+"/members/{email}", inWorkspace, showMember, actions{"role": setRole, "reset": createMemberResetLink, "remove": removeMember})
	c.page(workspace+"/approvals", inWorkspace, showApprovals, connectionActions, publicActions)
	c.page(workspace+"/connections", inWorkspace, showWorkspaceConnections, connectionActions)
	c.page(workspace+"/audit", inWorkspace, showAudit)
	c.page(workspace+"/audit/export", inWorkspace, exportAudit)
	c.page(workspace+"/webhook", inWorkspace, showWebhook, actions{"save": saveWebhook, "remove": removeWebhook})
	c.page(workspace+"/settings", inWorkspace, showPolicies, actions{"save": savePolicies})

	const app = workspace + "/apps/{app}"
	c.page(app, inApp, showApp, actions{"diagnose": diagnoseApp})
	c.page(app+"/deploys", inApp, showDeploys, deployActions)
	c.page(app+"/deploys/{deploy}", inApp, showDeploy, deployActions)
	c.page(app+"/deploys/{deploy}/news", inApp, followDeploy)
	c.page(app+"/previews", inApp, showPreviews, actions{"remove": removePreview})
	c.page(app+"/logs", inApp, showLogs)
	c.page(app+"/logs/news", inApp, followLogs)
	c.page(app+"/logs/requests", inApp, showRequests)
	c.page(app+"/data", inApp, showTables, actions{"query": runQuery})
	c.page(app+"/data/snapshots", inApp, showSnapshots, actions{"take": takeSnapshot, "restore": restoreSnapshot})
	c.page(app+"/data/snapshots/{snapshot}", inApp, downloadSnapshot)
	c.page(app+"/data/files", inApp, showFiles)
	c.page(app+"/data/files/download", inApp, downloadFile)
	c.page(app+"/routines", inApp, showRoutines, actions{"run": runRoutine})
	c.page(app+"/settings", inApp, showAppSettings, actions{"delete": deleteApp})
	c.page(app+"/settings/code", inApp, downloadCode)
	c.page(app+"/connections", inApp, showConnections, connectionActions, actions{"request": requestConnection})
	c.page(app+"/secrets", inApp, showSecrets, actions{"set": setSecret, "remove": removeSecret})
	c.page(app+"/domains", inApp, showDomains, actions{"add": addDomain, "verify": verifyDomain, "remove": removeDomain})
	c.page(app+"/people", inApp, showSharing, actions{
		"add": addCollaborator, "remove": removeCollaborator, "invite": inviteViewer, "uninvite": removeViewer,
	})
}

// step is a page, an action, or the scope that runs before either. If it returns an error it has written nothing.
type step func(v *visit) error

// actions are a page's forms, by the value of their field named do. Each posts to the page's own address.
type actions map[string]step

const (
	// maxForm leaves room for the largest secret with every byte escaped.
	maxForm = 8 * api.MaxSecret
	// formTime is how long a browser has to send one.
	formTime = time.Minute
)

// page serves a page and its forms. When an action fails, the page is shown again with the reason and what was typed.
func (c *Console) page(pattern string, scope, show step, sets ...actions) {
	forms := actions{}
	for _, set := range sets {
		maps.Copy(forms, set)
	}
	c.mux.Handle("GET "+pattern, c.handler(scope, show))
	c.mux.Handle("POST "+pattern, c.handler(scope, func(v *visit) error {
		if err := readForm(v); err != nil {
			return err
		}
		act := forms[v.field("do")]
		if act == nil {
			return noSuchPage()
		}
		err := act(v)
		if failure, ok := errors.AsType[*api.Error](err); ok {
			v.failure = failure
			return show(v)
		}
		return err
	}))
}

func readForm(v *visit) error {
	connection := http.NewResponseController(v.w)
	connection.SetReadDeadline(time.Now().Add(formTime))
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxForm)
	if err := v.r.ParseForm(); err != nil {
		return api.Errorf(api.CodeTooLarge, "That form is too large, or broke off.").Then("Go back and try again with less.")
	}
	connection.SetReadDeadline(time.Time{})
	return nil
}

func (c *Console) handler(scope, serve step) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{console: c, w: w, r: r}
		err := scope(v)
		if err == nil {
			err = serve(v)
		}
		if failure := ops.Public(r.Context(), r.Pattern, err); failure != nil {
			v.fail(failure)
		}
	})
}

func noSuchPage() error {
	return api.Errorf(api.CodeNotFound, "There is no such page.").Then("Check the address.")
}

// Scopes find what a page is about. They decide nothing: each operation checks its caller itself.

func anyone(v *visit) error {
	if err := signedIn(v); api.CodeOf(err) != api.CodeNotSignedIn {
		return err
	}
	return nil
}

func signedIn(v *visit) (err error) {
	if v.caller, err = v.console.Caller(v.r); err != nil {
		return err
	}
	if v.account, err = ask(v, api.GetAccount, api.None{}); err != nil {
		return err
	}
	count, err := ask(v, api.CountNotifications, api.None{})
	v.unseen = count.Unseen
	return err
}

func inWorkspace(v *visit) error {
	if err := signedIn(v); err != nil {
		return err
	}
	i := slices.IndexFunc(v.account.Workspaces, func(m api.Membership) bool { return m.Name == v.r.PathValue("workspace") })
	if i < 0 {
		return ops.NotAMember()
	}
	v.workspace = v.account.Workspaces[i]
	v.caller.WorkspaceID = v.workspace.ID
	return nil
}

func inApp(v *visit) (err error) {
	if err := inWorkspace(v); err != nil {
		return err
	}
	v.app, err = ask(v, api.GetApp, api.AppRef{App: v.r.PathValue("app")})
	if api.CodeOf(err) == api.CodeAppNotFound {
		return api.Errorf(api.CodeAppNotFound, "The workspace %s has no such app.", v.workspace.Name).Then("It may have been deleted. Check the address.")
	}
	return err
}
