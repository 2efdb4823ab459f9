package e2e

import (
	"testing"

	"github.com/ghosty/ghosty/e2e/chromium"
	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/templates"
)

func TestEveryTemplateGoesLiveAndGreetsTheSignedInPerson(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	member := p.Join("demo", "member@example.com", store.RoleMember)
	page := chromium.Open(t)
	page.Go(p.ConsoleLink("member@example.com"))
	for _, template := range templates.List() {
		name := "my-" + template.Name
		dir := member.OK(t.TempDir(), "init", name, "--template", template.Name).Get("dir").String()
		page.Go(member.OK(dir, "deploy").Get("url").String())
		page.Sees(name, "Hello, member@example.com")
		if template.Name == "node" || template.Name == "react" {
			page.Fill("Leave a note", "Buy <b>milk</b>")
			page.Click("Add")
			page.Sees("Buy <b>milk</b>")
			member.OK(dir, "query", "SELECT text FROM notes").Has(t, "rows", "milk")
		}
		page.Look("template-" + template.Name)
	}
}
