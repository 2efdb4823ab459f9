package identity

import (
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// parseEmail returns an address as it is stored.
func parseEmail(text string) (string, error) {
	const longest = 254
	email := api.NormalEmail(text)
	if len(email) <= longest && !strings.ContainsFunc(email, unprintable) {
		if parsed, err := mail.ParseAddress(email); err == nil && parsed.Address == email {
			return email, nil
		}
	}
	return "", api.Errorf(api.CodeInvalidInput, "%q is not an email address.", label(text)).Then("Write it like name@example.com.")
}

// parseEmails reads a list as people paste it: a spreadsheet's column, or a mail program's `Name <address>, …`.
func parseEmails(text string) ([]string, error) {
	var emails []string
	for line := range strings.Lines(text) {
		for _, word := range addressesIn(line) {
			email, err := parseEmail(strings.Trim(word, "<>\"\uFEFF"))
			if err != nil {
				return nil, err
			}
			if !slices.Contains(emails, email) {
				emails = append(emails, email)
			}
			if len(emails) > api.MaxInvites {
				return nil, api.Errorf(api.CodeTooLarge, "That is more than %d addresses.", api.MaxInvites).Then("Invite them in smaller groups.")
			}
		}
	}
	if len(emails) == 0 {
		return nil, api.Errorf(api.CodeInvalidInput, "There is no email address in that.").Then("Write each like name@example.com.")
	}
	return emails, nil
}

// addressesIn leaves out the names on one line: what comes before a <, and the plain words before an address or in another column.
// Any other word stays, so that a mistyped address is refused and not dropped.
func addressesIn(line string) (words []string) {
	hasAt := func(text string) bool { return strings.Contains(text, "@") }
	for _, entry := range splitEntries(line) {
		for named := range strings.SplitAfterSeq(entry, ">") {
			before, address, bracketed := strings.Cut(named, "<")
			for _, word := range strings.Fields(before) {
				// A word with a dot inside it may be an address that has lost its @.
				isName := !hasAt(word) && (bracketed || hasAt(line) && (len(words) == 0 || strings.ContainsAny(line, "\t<")) && !strings.Contains(strings.Trim(word, "."), "."))
				if !isName {
					words = append(words, word)
				}
			}
			words = append(words, strings.Fields(address)...)
		}
	}
	return words
}

// splitEntries cuts at the commas and semicolons that are not in a quoted name.
func splitEntries(text string) []string {
	var entries []string
	start, quoted := 0, false
	for i, r := range text {
		switch {
		case r == '"':
			quoted = !quoted
		case !quoted && (r == ',' || r == ';'):
			entries = append(entries, text[start:i])
			start, quoted = i+1, false
		}
	}
	return append(entries, text[start:])
}

func domainOf(email string) string { return email[strings.LastIndex(email, "@")+1:] }

// label makes a name that someone else chose fit to show: one short line, with no control or direction marks.
func label(text string) string {
	const longest = 80
	var kept []rune
	for _, r := range text {
		if len(kept) == longest {
			break
		}
		if unicode.IsSpace(r) {
			kept = append(kept, ' ')
		} else if !unprintable(r) {
			kept = append(kept, r)
		}
	}
	return strings.TrimSpace(string(kept))
}

func unprintable(r rune) bool { return r == unicode.ReplacementChar || !unicode.IsPrint(r) }

func describeComputer(computer api.Computer) store.Computer {
	return store.Computer{
		Name: label(computer.Name), System: label(computer.System),
		Assistant: label(computer.Assistant), CLIVersion: label(computer.CLIVersion),
	}
}

// describeBrowser reads a User-Agent. Each browser also names those that it descends from, so the order matters.
func describeBrowser(userAgent string) store.Computer {
	first := func(marksAndNames ...string) string {
		for pair := range slices.Chunk(marksAndNames, 2) {
			if strings.Contains(userAgent, pair[0]) {
				return pair[1]
			}
		}
		return ""
	}
	return store.Computer{
		Name:   first("Edg", "Edge", "Firefox/", "Firefox", "FxiOS/", "Firefox", "Chrome/", "Chrome", "CriOS/", "Chrome", "Safari/", "Safari"),
		System: first("Android", "Android", "iPhone", "iOS", "iPad", "iOS", "Windows", "Windows", "Mac OS", "macOS", "CrOS", "ChromeOS", "Linux", "Linux"),
	}
}
