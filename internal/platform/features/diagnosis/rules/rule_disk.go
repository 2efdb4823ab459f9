package rules

import (
	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

var _ = register(certain, outOfDisk)

// outOfDisk is an app that the platform stopped before its data filled the disk.
func outOfDisk(f *Facts) *finding {
	if !f.failedAt(store.StageDisk) {
		return nil
	}
	return found(api.VerdictOutOfDisk, "%s", f.Failure.Cause).
		advise("If the app really needs the space, ask the server's administrator to free some or enlarge the disk. The app then starts again by itself.").
		advise("Otherwise find what grows: `ghosty files list` shows its files, and `ghosty query` can count a table's rows.").
		fix("Make the app stop storing that. Ask the person before you make it delete anything that it has stored.")
}
