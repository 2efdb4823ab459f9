package rules

import (
	"path"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

var _ = register(certain, refusedPlan)

// refusedPlan is a folder that the platform would not build, for a reason that it has worded already.
func refusedPlan(f *Facts) *finding {
	const manifest pattern = `^(package\.json|pnpm-workspace\.yaml|pyproject\.toml|Pipfile|requirements.*\.txt)$`
	var verdict api.Verdict
	switch {
	case f.failedAt(store.StageConfig):
		verdict = api.VerdictConfigInvalid
	case f.failedFor(store.ReasonNoDatabase):
		verdict = api.VerdictDatabaseError
	case f.failedAt(store.StagePlan) && manifest.matches(path.Base(f.Failure.File)):
		verdict = api.VerdictInstallFailed
	case f.failedAt(store.StagePlan):
		verdict = api.VerdictNoStartCommand
	case f.failedFor(store.ReasonNoFrontPage):
		verdict = api.VerdictBuildError
	default:
		return nil
	}
	return found(verdict, "%s", f.Failure.Cause).fix("%s", f.Failure.Next).cite(f.failurePlace())
}

// failurePlace is the file that the platform itself blames, if it blames one.
func (f *Facts) failurePlace() api.Evidence {
	if !f.Code.has(f.Failure.File) {
		return api.Evidence{}
	}
	return api.Evidence{File: f.Failure.File, Line: f.Failure.Line, Text: f.Failure.Cause}
}
