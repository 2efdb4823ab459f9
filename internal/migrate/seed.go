package migrate

import (
	"context"
	"fmt"
)

// An ORM that compares a database with its schema takes historyTable for one to drop, and stops to ask. So a database
// without that table notes its seed where no such tool looks, within the same transaction.
const (
	// seededID is a SQLite file's application_id.
	seededID = 0x47485344
	// seededFunction is one in PostgreSQL that does nothing.
	seededFunction = "public._ghosty_seeded()"
)

func (s *sqliteSession) seeded(ctx context.Context) (bool, error) {
	id, err := queryInteger(ctx, s, "PRAGMA main.application_id")
	return id == seededID, err
}

func (s *sqliteSession) markSeeded(ctx context.Context) (bool, error) {
	if id, err := queryInteger(ctx, s, "PRAGMA main.application_id"); err != nil || id != 0 {
		return false, err // The app uses it.
	}
	return true, exec(ctx, s, fmt.Sprint("PRAGMA main.application_id = ", seededID))
}

func (s *postgresSession) seeded(ctx context.Context) (bool, error) {
	found, err := texts(ctx, s, "SELECT '' WHERE to_regprocedure('"+seededFunction+"') IS NOT NULL")
	return len(found) > 0, err
}

func (s *postgresSession) markSeeded(ctx context.Context) (bool, error) {
	return true, exec(ctx, s, "CREATE FUNCTION "+seededFunction+" RETURNS void LANGUAGE sql AS ''")
}
