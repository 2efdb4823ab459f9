package page

import (
	"cmp"
	"strings"
)

// BackupsPath is the page to which set-up and the warning about backups lead.
const BackupsPath = "/admin/backups"

// tab is a link in the row under the top bar.
type tab struct{ label, path string }

// Section is a part of the console with its own row of tabs. Its name follows the workspace's in the top bar.
type Section struct {
	name string
	tabs []tab
}

func WorkspaceSection(r *Request) Section {
	base := r.WorkspacePath()
	tabs := []tab{{"Apps", base}, {"Agents", base + "/agents"}, {"Members", base + "/members"}}
	if r.Workspace.IsAdmin() {
		tabs = append(tabs, tab{"Approvals", base + "/approvals"}, tab{"Connections", base + "/connections"}, tab{"Integrations", base + "/integrations"}, tab{"Audit log", base + "/audit"},
			tab{"Webhook", base + "/webhook"}, tab{"Policies", base + "/settings"})
	}
	return Section{tabs: tabs}
}

func AppSection(r *Request) Section {
	base := r.AppPath(r.App.Name)
	tabs := []tab{{"Overview", base}}
	if r.App.CanWork {
		for _, label := range []string{"Deploys", "Previews", "Logs", "Data", "Routines", "Connections", "Secrets", "Domains", "People", "Settings"} {
			tabs = append(tabs, tab{label, base + "/" + strings.ToLower(label)})
		}
	}
	return Section{r.App.Name, tabs}
}

func SettingsSection() Section {
	return Section{"Settings", []tab{{"Account", "/settings"}, {"Signed-in devices", "/settings/devices"}}}
}

func AdminSection() Section {
	return Section{"Server", []tab{
		{"Workspaces", "/admin"},
		{"People", "/admin/people"},
		{"Backups", BackupsPath},
		{"Single sign-on", "/admin/sso"},
		{"Email", "/admin/mail"},
		{"Private addresses", "/admin/private-addresses"},
		{"Audit log", "/admin/audit"},
	}}
}

// current is the path of the tab that a page is under. The first tab's path starts all the others.
func (a Section) current(path string) string {
	current := ""
	for _, tab := range a.tabs {
		if strings.HasPrefix(path, tab.path) {
			current = tab.path
		}
	}
	return current
}

func Initial(name, email string) string {
	for _, letter := range cmp.Or(name, email) {
		return strings.ToUpper(string(letter))
	}
	return ""
}
