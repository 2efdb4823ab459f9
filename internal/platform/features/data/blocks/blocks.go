// Package blocks keeps the versions of a folder in one archive, which stores only the blocks that each version changed.
// It reads an app's files, so it runs only in that app's sandbox.
//
// An archive is itself a SQLite file. So a version is recorded whole or not at all, and pruning gives space back in
// small steps, which work on a disk that is nearly full. Its users must take turns.
package blocks

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"path/filepath"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// A block, in a version, is its latest change that is no later. A file is its blocks in order.
const schema = `
	CREATE TABLE IF NOT EXISTS versions (version INTEGER PRIMARY KEY);
	CREATE TABLE IF NOT EXISTS files (
		id     INTEGER PRIMARY KEY,
		path   BLOB NOT NULL UNIQUE,
		latest TEXT, -- what the newest version knows of it, as JSON; NULL if it is not in that version
		hashes BLOB  -- eight bytes for each of its blocks in the newest version
	);
	CREATE TABLE IF NOT EXISTS changes (
		file    INTEGER NOT NULL,
		number  INTEGER NOT NULL, -- block -1 is the file's attributes, as JSON
		version INTEGER NOT NULL,
		data    BLOB,             -- a zstd frame with a checksum; NULL if the block was removed
		UNIQUE (file, number, version)
	);
	CREATE INDEX IF NOT EXISTS removals ON changes (file, number, version) WHERE data IS NULL`

const attributesBlock = -1

// damagedSuffix names an archive that Record found damaged, and set aside until the next pruning.
const damagedSuffix = ".damaged"

// ErrLost is a version that the archive does not have, or cannot give back whole.
var ErrLost = errors.New("the version is missing from the archive, or damaged")

// attributes describe a file, a folder or a link, whose target is its content.
type attributes struct {
	Mode fs.FileMode
	// Modified is in nanoseconds. It is kept only for ordinary files, since a database's changes when no row has.
	Modified int64 `json:",omitempty"`
}

func openSQLite(path, options string) (*sql.DB, error) {
	return sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?"+options)
}

// open makes the archive if need be. It has a rollback journal, since a write-ahead log would tie it to one machine.
// A backup may be reading it, hence the long wait.
func open(ctx context.Context, archive string) (*sql.DB, error) {
	db, err := openSQLite(archive, "_txlock=immediate&_pragma=busy_timeout(600000)&_pragma=synchronous(EXTRA)&_pragma=temp_store(MEMORY)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	var pages int
	if err = db.QueryRowContext(ctx, "PRAGMA page_count").Scan(&pages); err == nil && pages == 0 {
		_, err = db.ExecContext(ctx, "PRAGMA page_size = 32768; PRAGMA auto_vacuum = FULL")
	}
	if err == nil {
		_, err = db.ExecContext(ctx, schema)
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

func isDamage(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && (failure.Code()&0xff == sqlite3.SQLITE_CORRUPT || failure.Code()&0xff == sqlite3.SQLITE_NOTADB)
}

// eachRow calls visit once targets hold each row of a query.
func eachRow(rows *sql.Rows, err error, targets []any, visit func() error) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}
