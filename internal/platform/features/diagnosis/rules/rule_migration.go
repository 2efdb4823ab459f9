package rules

import (
	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

var _ = register(general, migrationFailed)

// migrationFailed is a change to the database that failed, or that the platform would not make.
func migrationFailed(f *Facts) *finding {
	if !f.failedAt(store.StageMigrate) {
		return nil
	}
	d, where := found(api.VerdictMigrationFailed, "%s", f.Failure.Cause), f.failurePlace()
	if where.File == "" && f.Failure.ExitCode != 0 {
		return f.mend(d)
	}
	// This cause quotes the app's SQL and the database's answer, so it belongs in the evidence.
	if f.failedFor(store.ReasonStatementRefused) {
		d.Explanation = "The database refused a statement in " + place(where, "a migration") + "."
		if f.Failure.DataUnchanged {
			d.Explanation += " The data is as it was."
		}
	}
	return d.fix("%s", f.Failure.Next).cite(where)
}
