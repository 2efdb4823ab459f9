package templates

import (
	"regexp"
	"strings"
	"testing/fstest"
)

const draftIntroduction = `The app's code is a draft on the server. Change it with write_files, try it with create_preview, and put it live with deploy_app.
If a deploy fails, the version before keeps serving, and diagnose_app says why. To add a package, list it in package.json: the lockfile follows by itself.
Each preview has data of its own, which seed.sql fills.
The person may not be a programmer: tell them what happened in plain words, and give them the link.

`

// DraftGuide returns a template's AGENTS.md for an assistant that has no folder, without what takes a command.
func DraftGuide(files fstest.MapFS) string { return ForDrafts(string(files[guideFile].Data)) }

// ForDrafts is DraftGuide for the text of a guide.
func ForDrafts(text string) string {
	const firstShared = "## What the app can count on"
	_, shared, _ := strings.Cut(strings.Replace(text, "<!-- ghosty:end -->", "", 1), firstShared)
	needsComputer := regexp.MustCompile("`(ghosty|npm|go)[ `]|import_secrets")
	guide := regexp.MustCompile(`(?s).*?(\.(\*\*)?\s+|\|\n)`).ReplaceAllStringFunc(shared, func(sentence string) string {
		if needsComputer.MatchString(sentence) {
			return sentence[len(strings.TrimRight(sentence, " \n")):]
		}
		return sentence
	})
	return draftIntroduction + firstShared + regexp.MustCompile(`[ \n]*\n- `).ReplaceAllString(guide, "\n- ")
}
