package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/ghosty/ghosty/e2e/chromium"
	"github.com/ghosty/ghosty/e2e/harness"
)

// staleForm is a form as a page once had it, filled in.
type staleForm struct {
	Address, Action string
	Fields          [][2]string
}

// readForms fills each form with what a field's kind suggests. No value is an address that the server would dial.
const readForms = `[...document.querySelectorAll("form[method=post]")].flatMap(form => {
  for (const field of form.querySelectorAll("input:not([type=hidden], [type=file]), textarea")) {
    field.value ||= field.pattern || (field.name.startsWith("email") ? "someone@example.com" : field.name === "name" ? "sample" : "a sample value");
  }
  return [...form.querySelectorAll("button:not([type=button])")].map(button => {
    const data = new FormData(form, button);
    return { Address: new URL(form.getAttribute("action") ?? "", location).href, Action: data.get("do") ?? "", Fields: [...data].filter(([, value]) => typeof value === "string") };
  });
})`

const sendForm = `{
  const stale = %s, form = Object.assign(document.createElement("form"), { method: "post", action: stale.Address });
  for (const [name, value] of stale.Fields) form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  HTMLFormElement.prototype.submit.call(document.body.appendChild(form));
}`

// collectForms follows every link of the console, and returns one form for each page and action.
func collectForms(page *chromium.Page, start string) (forms []staleForm) {
	const links = `[...document.querySelectorAll("a[href^='/']")].map(a => a.origin + a.pathname).filter(to => !/\/(export|code|download)$|\.md$/.test(to))`
	for pages, i := []string{start}, 0; i < len(pages); i++ {
		page.Go(pages[i])
		for _, link := range chromium.Run(page, "read the links", chromedp.Evaluate[[]string](links)) {
			if !slices.Contains(pages, link) {
				pages = append(pages, link)
			}
		}
		for _, form := range chromium.Run(page, "read the forms", chromedp.Evaluate[[]staleForm](readForms)) {
			if !slices.ContainsFunc(forms, func(known staleForm) bool { return known.Address == form.Address && known.Action == form.Action }) {
				forms = append(forms, form)
			}
		}
	}
	return forms
}

func TestEveryFormTwiceThenReloadAndBackInChromium(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	page, db := chromium.Open(t), p.SQL()
	page.Go(p.SignInURL)
	for name, path := range map[string]string{"manage-workspace": "/w/demo/members/manage", "app-lifecycle": "/w/demo/apps/hello/settings", "browsers": "/settings/devices"} {
		page.Go(p.Console + path)
		page.Look(name)
	}
	forms := collectForms(page, p.Console+"/w/demo")
	if len(forms) < 20 {
		t.Fatalf("found only %v", forms)
	}
	// What takes other forms' pages away goes last.
	lateness := func(form staleForm) int { return slices.Index([]string{"delete", "rename-workspace", ""}, form.Action) }
	slices.SortStableFunc(forms, func(a, b staleForm) int { return lateness(a) - lateness(b) })

	changes := func() (count int) {
		harness.Check(t, db.QueryRow(`SELECT COUNT(*) FROM audit`).Scan(&count))
		return count
	}
	for _, form := range forms {
		what := form.Action + " at " + form.Address
		step := func(name, script string) {
			t.Helper()
			page.Leave(name+" "+what, script)
			// The browser's own pages, such as the one that asks to send a form again, have no such title.
			title := chromium.Run(page, "read the title", chromedp.Evaluate[string](`document.title`))
			if text := page.Text(); !strings.HasSuffix(title, "· Ghosty") || strings.Contains(text, "The platform failed") {
				t.Fatalf("%s %s led to %q:\n%s", name, what, title, text)
			}
		}
		encoded, err := json.Marshal(form)
		harness.Check(t, err)
		step("send", fmt.Sprintf(sendForm, encoded))
		step("send again", fmt.Sprintf(sendForm, encoded))
		before := changes()
		step("reload", `location.reload()`)
		step("go back from", `history.back()`)
		if changes() != before {
			t.Errorf("reloading or going back repeated %s", what)
		}
	}
}
