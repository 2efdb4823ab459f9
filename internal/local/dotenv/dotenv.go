// Package dotenv reads .env files.
package dotenv

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ghosty/ghosty/api"
)

// envEntry matches the next assignment, comment or blank line. Its groups are the name, and the value in double
// quotes, in single quotes, in backticks or in none; and a bare value that starts with #, such as a colour.
// godotenv is not used: it drops a password's bare $ with what follows, and misreads backslashes and escaped quotes.
var envEntry = sync.OnceValue(func() *regexp.Regexp {
	const (
		name    = `(?:export[ \t]+)?([\w.-]+)[ \t]*[=:]`
		quoted  = `[ \t]*(?:"((?s:\\.|[^"\\])*)"|'([^']*)'|\x60([^\x60]*)\x60)(?:#.*)?`
		bare    = `(?:[ \t]*([^\s"'#].*?)|(#.*?))??`
		comment = `(?:[ \t]+#.*)?`
	)
	return regexp.MustCompile(`\A[ \t]*(?:#.*|` + name + `(?:` + quoted + `|` + bare + `)` + comment + `)?[ \t]*(?:\n|\z)`)
})

// envSpecial matches what does not stand for itself in a value: an escape, ${NAME} or ${NAME:-default}.
var envSpecial = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\.|\$\{(\w+)(?::-([^}]*))?\}`) })

var (
	bareEscapes   = map[string]string{`\$`: "$"}
	quotedEscapes = map[string]string{`\$`: "$", `\n`: "\n", `\r`: "\r", `\"`: `"`, `\\`: `\`}
)

// Read sets the variables of a .env file, if there is one. A value may refer to those that are set already, and outer
// resolves any other reference. No error quotes the file.
func Read(path string, variables map[string]string, outer func(name, fallback string) string) error {
	saved, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || isFolder(path) { // A common name for a Python environment.
		return nil
	}
	if err != nil {
		return fmt.Errorf("read variables: %w", err)
	}
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(saved))
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)

	for line := 1; text != ""; {
		entry := envEntry().FindStringSubmatch(text)
		if entry == nil {
			// The line may hold a secret, so it is not quoted.
			return api.Errorf(api.CodeInvalidInput, "Line %d of %s cannot be read.", line, path).Then("Write each variable as NAME=value, and close every quote.")
		}
		whole, name, double, single, bare := entry[0], entry[1], entry[2], entry[3]+entry[4], entry[5]+entry[6]
		if name != "" {
			variables[name] = cmp.Or(single, expand(double, quotedEscapes, variables, outer), expand(bare, bareEscapes, variables, outer))
		}
		text, line = text[len(whole):], line+strings.Count(whole, "\n")
	}
	return nil
}

// FromEnvironment resolves a reference from the process's own variables.
func FromEnvironment(name, fallback string) string { return cmp.Or(os.Getenv(name), fallback) }

func expand(value string, escapes, variables map[string]string, outer func(name, fallback string) string) string {
	return envSpecial().ReplaceAllStringFunc(value, func(special string) string {
		if special[0] == '\\' {
			return cmp.Or(escapes[special], special)
		}
		reference := envSpecial().FindStringSubmatch(special)
		if known := variables[reference[1]]; known != "" {
			return known
		}
		return outer(reference[1], reference[2])
	})
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
