package task

import (
	"context"
	"strings"
	"time"

	"github.com/ghosty/ghosty/internal/migrate"
)

const (
	// GaveWay is the error that the gateway gives a migration which it has rolled back and cannot send again itself.
	GaveWay = "the migration was rolled back, since it was holding up the live app while it waited for a lock"
	// LongestLockWait is how long a migration is tried for, while the live app keeps what it needs.
	LongestLockWait = 5 * time.Minute
)

// apply starts again for as long as the migration has to give way.
func apply(ctx context.Context, database migrate.Database, plan migrate.Plan) (migrate.Outcome, error) {
	for started := time.Now(); ; {
		outcome, err := database.Apply(ctx, plan)
		if err == nil || !strings.Contains(err.Error(), GaveWay) || time.Since(started) > LongestLockWait {
			return outcome, err
		}
	}
}
