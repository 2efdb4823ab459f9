package console

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/web/console/ui"
)

func auditFilter(v *visit) api.AuditFilter {
	return api.AuditFilter{Person: v.query("person"), Assistant: v.query("assistant"), App: v.query("app")}
}

func showAudit(v *visit) error {
	return renderAudit(v, api.ListAudit, workspaceArea(v), "Every change in this workspace, every look at an app's data, and its members' sign-ins.")
}

func showServerAudit(v *visit) error {
	return renderAudit(v, api.ListServerAudit, adminArea(), "What was done outside any workspace: sign-ins, accounts and the server's settings.")
}

func renderAudit(v *visit, op api.Op[api.ListAuditInput, api.AuditPage], place area, lead string) error {
	page, err := ask(v, op, api.ListAuditInput{AuditFilter: auditFilter(v), Cursor: v.query("cursor")})
	if err != nil {
		return err
	}
	return v.render(auditPage(v, place, lead, page))
}

func exportAudit(v *visit) error {
	return download(v, api.ExportAudit, auditFilter(v), "audit-"+v.workspace.Name+".csv")
}

func exportServerAudit(v *visit) error {
	return download(v, api.ExportServerAudit, auditFilter(v), "audit-server.csv")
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

func auditDetail(record api.AuditRecord) string {
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(record.Detail)) {
		fields = append(fields, strings.ReplaceAll(name, "_", " ")+": "+record.Detail[name])
	}
	return strings.Join(fields, " · ")
}
