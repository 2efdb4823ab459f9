package rules

import (
	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

var _ = register(certain, outOfDisk)

// outOfDisk is an app that the platform stopped because of how its data grew.
func outOfDisk(f *Facts) *finding {
	if !f.failedAt(store.StageDisk) {
		return nil
	}
	return found(api.VerdictOutOfDisk, "%s", f.Failure.Cause).
		advise("If the app really needs the space, ask an admin to raise its allowance in the console, under the app's Settings, or if the server's disk is full, to make room. The app then starts again by itself.").
		advise("Otherwise find what grows: `ghosty files list` shows its files, and `ghosty query` can count a table's rows.").
		fix("Make the app stop storing that. Ask the person before you make it delete anything that it has stored.")
}
