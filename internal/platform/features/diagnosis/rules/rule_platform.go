package rules

import (
	"slices"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

var (
	_ = register(certain, platformFault)
	_ = register(outside, buildWithoutServer)
)

// platformFault is a fault that the platform knows to be its own, such as a language or database that its server lacks.
func platformFault(f *Facts) *finding {
	if !f.failedAt(store.StagePlatform) {
		return nil
	}
	return found(api.VerdictPlatformFault, "%s", f.Failure.Cause).advise("%s", f.Failure.Next)
}

// buildWithoutServer is a build that the server let down: its disk is full, or it cannot reach its package registry.
func buildWithoutServer(f *Facts) *finding {
	const (
		// fetching is how npm, pnpm, Yarn, Go and pip speak of a request to their registry, whichever one the server uses.
		fetching    pattern = `^npm (error|ERR!) (network )?(request to|invalid response body)|^npm (error|ERR!) 50[234] |ERR_PNPM_(META_)?FETCH|^error (Error: |An unexpected error occurred: )|/@v/|/lookup/|\)': /simple/`
		unreachable pattern = `ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ECONNRE|\b50[234]\b|no such host|i/o timeout|server misbehaving|connection (refused|reset)|Failed to establish a new connection|timed out`
	)
	if !f.building() {
		return nil
	}
	if line, _ := f.report.find(`(?i)no space left on device`); line != "" {
		return found(api.VerdictPlatformFault, "The server ran out of disk space during the build. The app's code is not the cause.").
			advise("Ask the server's administrator to free some space, then run `ghosty redeploy`.").cite(api.Evidence{Text: line})
	}
	// pip reports this as a warning, and then as a package that does not exist.
	ownIndex := f.Code.find("requirements.txt", "index-url", "-i ").File != ""
	for _, line := range f.Output {
		fatal := !harmless.matches(line) || strings.Contains(line, "Retry(total=0") && !ownIndex
		if fatal && fetching.matches(line) && unreachable.matches(line) && !f.choseHostOf(line) {
			return found(api.VerdictPlatformFault, "The server could not reach the registry that the app's packages come from. The app's code is not the cause.").
				advise("Wait a few minutes and run `ghosty redeploy`, or call the redeploy_app tool.").
				advise("If it fails again, ask the server's administrator to check its network, proxy and registry settings.").cite(api.Evidence{Text: line})
		}
	}
	return nil
}

// choseHostOf reports a line about an address that the app's own files name, for a registry or a package.
func (f *Facts) choseHostOf(line string) bool {
	const address pattern = `(?:https?://|ENOTFOUND |EAI_AGAIN )([\w.-]+)`
	host := address.capture(line)
	return host != nil && slices.ContainsFunc([]string{"package.json", ".npmrc", ".yarnrc", ".yarnrc.yml"}, func(file string) bool {
		return f.Code.find(file, "//"+host[0]).File != ""
	})
}
