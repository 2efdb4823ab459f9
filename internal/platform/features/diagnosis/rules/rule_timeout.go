package rules

import (
	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

var _ = register(likely, timedOut)

// timedOut is a command that never ended. What it printed last is no error to mend, but shows where it was stuck.
func timedOut(f *Facts) *finding {
	if !f.failedFor(store.ReasonTimedOut) {
		return nil
	}
	verdict := f.codeFault()
	if f.failedAt(store.StageInstall) {
		verdict = api.VerdictInstallFailed
	}
	return found(verdict, "%s", f.Failure.Cause).fix("%s", f.Failure.Next).cite(f.error())
}
