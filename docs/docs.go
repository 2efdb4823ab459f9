// Package docs holds the manual, so that a server can offer the pages of its own version.
package docs

import (
	"embed"
	"strings"
	"sync"
)

//go:generate go test ../cmd/ghosty -run TestTheReferencesMatchTheCode -update

//go:embed *.md
var files embed.FS

// ConfigSchema is the JSON Schema of app.config.json.
//
//go:embed app.config.schema.json
var ConfigSchema string

// Page is one page of the manual.
type Page struct {
	File, Text string
	// Title is its first heading, and Summary its first sentence.
	Title, Summary string
}

// Pages lists the manual by file name.
var Pages = sync.OnceValue(func() (pages []Page) {
	entries, _ := files.ReadDir(".") // Embedded files can always be read.
	for _, entry := range entries {
		text, _ := files.ReadFile(entry.Name())
		heading, rest, _ := strings.Cut(string(text), "\n")
		pages = append(pages, Page{entry.Name(), string(text), strings.TrimPrefix(heading, "# "), firstSentence(rest)})
	}
	return pages
})

// firstSentence passes over headings, tables, code and a link that stands alone.
func firstSentence(text string) string {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		prose := strings.Join(strings.Fields(paragraph), " ")
		if prose == "" || strings.ContainsAny(prose[:1], "#|[") || strings.HasPrefix(prose, "```") {
			continue
		}
		sentence, _, _ := strings.Cut(prose, ". ")
		return strings.TrimRight(sentence, ".:") + "."
	}
	return ""
}
