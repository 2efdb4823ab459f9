package rules

import (
	"strings"

	"github.com/ghosty/ghosty/api"
)

var _ = register(specific, failedGoImport)

// failedGoImport is Go that imports a module that go.mod or go.sum lacks, or that cannot be downloaded.
func failedGoImport(f *Facts) *finding {
	const (
		unlisted    pattern = `(?:no required module provides package|missing go\.sum entry for module providing package|cannot find module providing package) ([\w./~-]{1,200}\w)`
		untidy      pattern = `missing go\.sum entry|updates to go\.mod needed|inconsistent vendoring`
		unavailable pattern = `unknown revision|invalid version|reading https?://\S+: (40\d|410)|checksum mismatch|errors parsing go\.mod|replacement directory \S+ does not exist`
	)
	if !f.building() {
		return nil
	}
	if line, name := f.report.find(unlisted); line != "" && !strings.HasPrefix(name[0], f.Code.goModule()+"/") {
		return found(api.VerdictMissingDependency, "The build needs the Go package %s, which go.mod and go.sum do not cover.", name[0]).
			fix("Check its spelling, then run `go get %s` and `go mod tidy` in the app's folder.", name[0]).cite(f.quote(line))
	}
	if line, _ := f.report.find(untidy); line != "" {
		return found(api.VerdictMissingDependency, "go.mod and go.sum do not cover all that the code imports.").
			fix("Run `go mod tidy` in the app's folder, and `go mod vendor` if it has a vendor folder.").cite(f.quote(line))
	}
	if line, _ := f.report.find(unavailable); line != "" && f.Code.has("go.mod") {
		return found(api.VerdictInstallFailed, "The modules that go.mod asks for could not be fetched.").
			fix("Correct the line of go.mod that the evidence names, then run `go mod tidy`. A module must be public, or inside the app's folder.").cite(f.quote(line))
	}
	return nil
}
