package rules

import (
	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

var _ = register(certain, codeAheadOfData)

// codeAheadOfData is live code whose database a restore has taken back to before its migrations.
func codeAheadOfData(f *Facts) *finding {
	if f.Undone == nil || f.failedAt(store.StageDisk, store.StagePlatform) {
		return nil
	}
	behind := f.Undone.Problem()
	return found(api.VerdictDatabaseError, "%s", behind.Cause).advise("%s", behind.Next)
}
