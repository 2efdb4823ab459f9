package deploys_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store/storetest"
)

func TestWhatADeployAfterARollbackMayBringBack(t *testing.T) {
	good := []string{"index.html=good", "app.js=good", "style.css=old", "theme.css=good"}
	bad := []string{"index.html=bad", "app.js=bad", "style.css=old", "theme.css=bad", "migrations/002.sql=SELECT 1"}
	for name, test := range map[string]struct {
		in    api.DeployInput
		edits []string
		code  api.Code
		told  string
	}{
		"the same code":          {code: api.CodeWouldReapply, told: "as they were: app.js, index.html, theme.css."},
		"a restyling of it":      {edits: []string{"theme.css=new"}, code: api.CodeWouldReapply, told: "as they were: app.js, index.html."},
		"an edit elsewhere":      {edits: []string{"style.css=new"}, code: api.CodeWouldReapply, told: "owner@example.com"},
		"an edited migration":    {edits: []string{"migrations/002.sql=SELECT 2"}, code: api.CodeWouldReapply},
		"a fix of one file":      {edits: []string{"app.js=fixed"}, told: "returns unchanged: index.html, theme.css."},
		"a revert":               {edits: good},
		"a confirmed deploy":     {in: api.DeployInput{Reapply: true}},
		"the same, as a preview": {in: api.DeployInput{Preview: "try"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			for _, files := range [][]string{good, bad} {
				deploy, err := f.try(api.DeployInput{}, "", files...)
				storetest.Check(t, err)
				f.ends(deploy.ID, api.Live)
			}
			back, err := invoke(f, api.RollbackApp, api.RollbackInput{AppRef: f.app})
			storetest.Check(t, err)
			f.ends(back.ID, api.Live)

			deploy, err := f.try(test.in, "", slices.Concat(bad, test.edits)...)
			storetest.Check(t, err)
			if test.code == "" {
				if notes := strings.Join(f.ends(deploy.ID, api.Live).Deploy.Notes, " "); !strings.Contains(notes, test.told) || test.told == "" && notes != "" {
					t.Errorf("the notes are %q", notes)
				}
				return
			}
			if failure := f.ends(deploy.ID, api.Failed).Failure; failure.Code != test.code || !strings.Contains(failure.Message, test.told) {
				t.Errorf("got %+v", failure)
			}
			f.serves("good")
		})
	}
}
