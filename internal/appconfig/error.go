package appconfig

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/problem"
)

// Explain turns a *problem.Problem into a failure with the given code, and leaves any other error, or nil, as it is.
func Explain(code api.Code, err error) error {
	if mistake, ok := errors.AsType[*problem.Problem](err); ok {
		return &api.Error{Code: code, Message: mistake.Located(), Next: mistake.Next, Line: mistake.Line}
	}
	return err
}

// quote shows a person's text in a message: escaped, and cut short if it is long.
func quote(text string) string {
	const longest = 70
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "…"
	}
	return fmt.Sprintf("%q", text)
}

// synonyms maps words that other platforms use, in lower case, to ours.
var synonyms = map[string]string{
	"buildcommand": "build", "installcommand": "install", "startcommand": "start", "command": "start", "run": "start",
	"outputdirectory": "static", "publish": "static", "environment": "env", "variables": "env", "vars": "env",
	"db": "database", "storage": "fileStorage", "memory": "memoryMB", "health": "healthCheck", "healthcheckpath": "healthCheck",
	"visibility": "access", "public": "access", "crons": "routines", "cron": "schedule", "tz": "timezone",
	"private": "workspace", "pg": "postgres",
}

// suggest proposes the choice that a mistyped word most likely meant, or else lists them all.
func suggest(word string, choices []string) string {
	const longestCompared = 40
	word = strings.ToLower(word[:min(len(word), longestCompared)])
	best, bestDistance := "", len(word)/3+2
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(word, strings.ToLower(choice))
		if synonyms[word] == choice {
			distance = 0
		}
		if distance < bestDistance {
			best, bestDistance = choice, distance
		}
	}
	if best == "" {
		return "Use one of: " + strings.Join(choices, ", ") + "."
	}
	return fmt.Sprintf("Did you mean %q?", best)
}
