package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
)

// A store's format is the number of its last migration. Zero is a database that holds no store yet.
// It stands for the whole data folder: a change there that an earlier version would misread needs a migration too, if an empty one.

// formatTable records the migrations. Under goose's usual name it could be another program's, in a database that is shared.
const formatTable = "ghosty_format"

// NewerFormatError refuses a store, or a dump of one, that a later version wrote.
type NewerFormatError struct{ Format int64 }

func (e *NewerFormatError) Error() string {
	return fmt.Sprintf("the data was written by a newer Ghosty (format %d; this one reads up to %d) and was left untouched", e.Format, LatestFormat())
}

// CheckFormat fails with a *NewerFormatError unless this version can read a format.
func CheckFormat(format int64) error {
	if format > LatestFormat() {
		return &NewerFormatError{format}
	}
	return nil
}

// LatestFormat is the one that this version writes.
func LatestFormat() int64 {
	files, _ := fs.Glob(migrations, "migrations/*.sql")
	latest, _ := goose.NumericComponent(files[len(files)-1])
	return latest
}

// tablesOf lists a format's tables in the order that they were made, so each comes after those that it refers to.
func tablesOf(format int64) (tables []string) {
	statement := regexp.MustCompile(`(?m)^(CREATE|DROP) TABLE (\w+)`)
	files, _ := fs.Glob(migrations, "migrations/*.sql")
	for _, file := range files {
		if number, _ := goose.NumericComponent(file); number > format {
			break
		}
		text, _ := migrations.ReadFile(file)
		for _, found := range statement.FindAllStringSubmatch(string(text), -1) {
			tables = slices.DeleteFunc(tables, func(table string) bool { return table == found[2] })
			if found[1] == "CREATE" {
				tables = append(tables, found[2])
			}
		}
	}
	return tables
}

// Format reads the format of what is stored, and changes nothing.
func (l Location) Format(ctx context.Context) (int64, error) {
	if l.URL != "" {
		s, err := l.connect()
		if err != nil {
			return 0, err
		}
		defer s.Close()
		return s.format(ctx)
	}

	if _, err := os.Stat(l.File); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	// Even a reader makes the files of the write-ahead log, unless it is told that nobody writes.
	mode := "&immutable=1"
	if _, err := os.Stat(l.File + "-wal"); err == nil {
		mode = "&mode=ro"
	}
	db, err := sqlx.Open("sqlite", sqliteName(l.File)+mode)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	return (&Queries{read: db}).format(ctx)
}

func (q *Queries) format(ctx context.Context) (int64, error) {
	format, err := one[int64](ctx, q.read, `SELECT COALESCE(MAX(version_id), 0) FROM `+formatTable)
	const undefinedTable = "42P01"
	if err != nil && (postgresCode(err) == undefinedTable || strings.Contains(err.Error(), "no such table")) {
		return 0, nil
	}
	return format, err
}

// Clear drops the store's tables, and leaves whatever else the database holds.
func (l Location) Clear(ctx context.Context) error {
	s, err := l.connect()
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Tx(ctx, func(q *Queries) error {
		for _, table := range slices.Backward(append(tablesOf(LatestFormat()), formatTable)) {
			if err := q.exec(ctx, `DROP TABLE IF EXISTS `+table); err != nil {
				return fmt.Errorf("drop %s: %w", table, err)
			}
		}
		return nil
	})
}
