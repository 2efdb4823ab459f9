// Package audit has the audit log's pages, for a workspace and for the server.
package audit

import (
	"cmp"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/page"
	"github.com/ghosty/ghosty/internal/platform/web/console/ui"
)

func auditFilter(r *page.Request) api.AuditFilter {
	return api.AuditFilter{
		Person: r.Query("person"), Assistant: r.Query("assistant"), App: r.Query("app"), Operation: r.Query("action"), Affected: r.Query("affected"),
	}
}

func ShowWorkspace(r *page.Request) error {
	return renderAudit(r, api.ListAudit, page.WorkspaceSection(r), "Every change in this workspace, every look at an app's data, and its members' sign-ins.")
}

func ShowServer(r *page.Request) error {
	return renderAudit(r, api.ListServerAudit, page.AdminSection(), "What was done outside any workspace: sign-ins, accounts and the server's settings.")
}

func renderAudit(r *page.Request, op api.Op[api.ListAuditInput, api.AuditPage], place page.Section, lead string) error {
	result, err := page.Call(r, op, api.ListAuditInput{AuditFilter: auditFilter(r), Cursor: r.Query("cursor")})
	if err != nil {
		return err
	}
	return r.Render(auditPage(r, place, lead, result))
}

func ExportWorkspace(r *page.Request) error {
	return page.Download(r, api.ExportAudit, auditFilter(r), "audit-"+r.Workspace.Name+".csv")
}

func ExportServer(r *page.Request) error {
	return page.Download(r, api.ExportServerAudit, auditFilter(r), "audit-server.csv")
}

func assistantChoices(assistants []string) []ui.Option {
	choices := []ui.Option{{Label: "All"}}
	for _, name := range assistants {
		choices = append(choices, ui.Option{Value: name, Label: name})
	}
	return choices
}

func auditChannel(record api.AuditRecord) string {
	channels := map[string]string{"console": "in the console", "device": "from a terminal", "app_token": "with an app's token", "editor_token": "with an editor's token"}
	if record.Assistant != "" {
		return "with " + record.Assistant
	}
	return cmp.Or(channels[record.Via], record.Via)
}
