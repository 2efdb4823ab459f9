package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Location is where a store is: in the PostgreSQL database at URL or, if that is empty, in the SQLite file.
type Location struct{ File, URL string }

// Open brings the store to the latest format, and returns it.
func (l Location) Open(ctx context.Context) (*Store, error) {
	s, err := l.connect()
	if err != nil {
		return nil, err
	}
	err = s.migrate(ctx, LatestFormat())
	if err == nil && s.postgres != nil {
		err = s.listen(ctx, s.postgres, s.writer)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// connect returns the store in whichever format it has.
func (l Location) connect() (*Store, error) {
	if l.URL != "" {
		return connectPostgres(l.URL)
	}
	return connectSQLite(l.File)
}

func sqliteName(path string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_pragma=busy_timeout(30000)"
}

func connectSQLite(path string) (*Store, error) {
	// Each connection's cache is private, and takes twice its size. The system's own cache holds the file too.
	file := sqliteName(path) + "&_pragma=cache_size(-128)"
	writer, err := sqlx.Open("sqlite", file+"&_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(ON)")
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	writer.SetMaxOpenConns(1)
	readers, err := sqlx.Open("sqlite", file+"&_pragma=query_only(ON)")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), writer.Close())
	}
	// SQLite's allocator keeps what the most readers at once have needed, and more than there are cores gain little.
	most := min(max(4, runtime.GOMAXPROCS(0)), 8)
	readers.SetMaxOpenConns(most)
	readers.SetMaxIdleConns(most)
	readers.SetConnMaxIdleTime(10 * time.Second) // Each holds its own copy of the schema, and its cache.
	return &Store{Queries: Queries{read: &prepared{DB: readers}, write: writer}, writer: writer, readers: readers}, nil
}

func connectPostgres(databaseURL string) (*Store, error) {
	config, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		// The parser's error may quote the password.
		return nil, errors.New("the database URL is not of the form postgres://user:password@host/database")
	}
	// In a rolling upgrade, a later version adds columns under this one. That would fail a statement that was kept prepared,
	// and Unsafe means that a column with no field is passed over.
	config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	pool := sqlx.NewDb(stdlib.OpenDB(*config), "pgx").Unsafe()
	pool.SetMaxOpenConns(16)
	pool.SetMaxIdleConns(8)
	return &Store{Queries: Queries{read: pool, write: pool}, writer: pool, readers: pool, postgres: config}, nil
}

func (s *Store) migrate(ctx context.Context, format int64) error {
	stored, err := s.format(ctx)
	if err != nil {
		return fmt.Errorf("open the database: %w", err)
	}
	if stored >= format {
		return CheckFormat(stored)
	}

	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	dialect, options := goose.DialectSQLite3, []goose.ProviderOption{goose.WithTableName(formatTable)}
	if s.postgres != nil {
		oneAtATime, err := lock.NewPostgresSessionLocker()
		if err != nil {
			return err
		}
		dialect, options = goose.DialectPostgres, append(options, goose.WithSessionLocker(oneAtATime))
	}
	provider, err := goose.NewProvider(dialect, s.writer.DB, files, options...)
	if err != nil {
		return fmt.Errorf("read migrations: %w", err)
	}
	if _, err := provider.UpTo(ctx, format); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return nil
}

func isUniqueViolation(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() == sqlite3.SQLITE_CONSTRAINT_UNIQUE || failure.Code() == sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY
	}
	return postgresCode(err) == "23505"
}

// IsDiskFull reports whether an error, of the store or of a file, comes from a disk with no room.
func IsDiskFull(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() == sqlite3.SQLITE_FULL
	}
	const fullOnWindows = syscall.Errno(112)
	return errors.Is(err, syscall.ENOSPC) || runtime.GOOS == "windows" && errors.Is(err, fullOnWindows) || postgresCode(err) == "53100"
}

func isSerializationFailure(err error) bool {
	code := postgresCode(err)
	return code == "40001" || code == "40P01"
}

func postgresCode(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}
