package buildplan

import (
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/problem"
)

// isNxServer reports whether a call has Nx run a development server, as `nx serve` and `nx run shop:serve` do.
func isNxServer(call []string) bool {
	return call[0] == "nx" && slices.ContainsFunc(call[1:], func(word string) bool {
		return slices.ContainsFunc(strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune(":=,", r) }),
			func(target string) bool { return target == "serve" || target == "dev" })
	})
}

// nxServer refuses such a start. Only Nx can work out where a project's build goes, so nothing can stand in for it.
func nxServer(start declared) *problem.Problem {
	refusal := devServerError(start)
	return refusal.Then(`In app.config.json, set "build" to "nx build PROJECT". For a server also set "start", as in "node dist/apps/PROJECT/main.js", and for a site "static", as in "dist/apps/PROJECT".`)
}
