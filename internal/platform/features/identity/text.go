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
	for _, entry := range splitEntries(text) {
		words := strings.Fields(entry)
		if open := strings.Index(entry, "<"); open >= 0 && !strings.Contains(entry[:open], "@") {
			words = strings.Fields(entry[open:])
		}
		for _, word := range words {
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

// splitEntries cuts at line ends, and at the commas and semicolons that are not in a quoted name.
func splitEntries(text string) []string {
	var entries []string
	start, quoted := 0, false
	for i, r := range text {
		switch {
		case r == '"':
			quoted = !quoted
		case r == '\n', !quoted && (r == ',' || r == ';'):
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
