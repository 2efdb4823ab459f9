package e2e

import (
	"bytes"
	"database/sql"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jmoiron/sqlx"
	"golang.org/x/tools/txtar"
)

// A fixture is a txtar archive, so that it can be read and reviewed. What follows a file's name says how it is spelt.
const (
	asSQL    = " (as SQL)"
	asBase64 = " (in base64)"
	asLink   = " (a link to)"
	asFolder = "/"
	// unended is text that lacks the line end which the archive gives it.
	unended = " (with no last line end)"
)

// foldersToText takes each folder by the name that it is to have in the archive.
func foldersToText(folders map[string]string) (string, error) {
	var archive txtar.Archive
	for _, top := range slices.Sorted(maps.Keys(folders)) {
		err := fs.WalkDir(os.DirFS(folders[top]), ".", func(name string, _ fs.DirEntry, err error) error {
			if err != nil || strings.HasSuffix(name, "-wal") || strings.HasSuffix(name, "-shm") {
				return err
			}
			file := filepath.Join(folders[top], name)
			if inside, _ := os.ReadDir(file); len(inside) > 0 {
				return nil // What is in a folder implies it.
			}
			spelling, text, err := spell(file)
			archive.Files = append(archive.Files, txtar.File{Name: path.Join(top, name) + spelling, Data: text})
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return string(txtar.Format(&archive)), nil
}

// spell returns a file, a link or an empty folder as text.
func spell(file string) (spelling string, text []byte, err error) {
	if target, err := os.Readlink(file); err == nil {
		return asLink, []byte(target), nil
	}
	if info, err := os.Stat(file); err != nil || info.IsDir() {
		return asFolder, nil, err
	}
	content, err := os.ReadFile(file)
	switch {
	case bytes.HasPrefix(content, []byte("SQLite format 3\x00")):
		statements, err := sqliteToSQL(file)
		return asSQL, []byte(strings.Join(statements, ";\n") + ";\n"), err
	case !utf8.Valid(content) || bytes.ContainsRune(content, 0):
		return asBase64, []byte(base64.StdEncoding.EncodeToString(content)), err
	case len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")):
		return unended, content, err
	}
	return "", content, err
}

func sqliteToSQL(file string) ([]string, error) {
	db, err := sql.Open("sqlite", file)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	statements, schemaErr := selectTexts(db, `SELECT sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*' ORDER BY rowid`)
	// Each of these is a query that gives an INSERT for every row of one table.
	queries, err := selectTexts(db, `
		SELECT format('SELECT ''INSERT INTO %s VALUES ('' || %s || '')'' FROM %s', s.name, group_concat(format('quote("%s")', c.name), ' || '', '' || ' ORDER BY c.cid), s.name)
		FROM sqlite_schema s, pragma_table_info(s.name) c WHERE s.name NOT GLOB 'sqlite_*' GROUP BY s.name`)
	for _, query := range queries {
		inserts, rowsErr := selectTexts(db, query)
		statements, err = append(statements, inserts...), errors.Join(err, rowsErr)
	}
	return append(statements, "PRAGMA journal_mode = WAL"), errors.Join(schemaErr, err)
}

func selectTexts(db *sql.DB, query string) (texts []string, err error) {
	err = sqlx.NewDb(db, "sqlite").Select(&texts, query)
	return texts, err
}

// textToFolder is the reverse of foldersToText.
func textToFolder(text, root string) error {
	for _, file := range txtar.Parse([]byte(text)).Files {
		if err := os.MkdirAll(filepath.Join(root, path.Dir(file.Name)), 0o755); err != nil {
			return err
		}
		if err := unspell(root+"/"+file.Name, file.Data); err != nil {
			return fmt.Errorf("write %s: %w", file.Name, err)
		}
	}
	return nil
}

func unspell(name string, text []byte) (err error) {
	if strings.HasSuffix(name, asFolder) {
		return nil
	}
	if link, ok := strings.CutSuffix(name, asLink); ok {
		return os.Symlink(strings.TrimSuffix(string(text), "\n"), link)
	}
	if file, ok := strings.CutSuffix(name, asSQL); ok {
		db, err := sql.Open("sqlite", file+"?_pragma=synchronous(OFF)")
		if err != nil {
			return err
		}
		_, err = db.Exec(string(text))
		return errors.Join(err, db.Close())
	}
	if file, ok := strings.CutSuffix(name, asBase64); ok {
		name = file
		text, err = base64.StdEncoding.DecodeString(string(text))
	} else if file, ok := strings.CutSuffix(name, unended); ok {
		name, text = file, bytes.TrimSuffix(text, []byte("\n"))
	}
	return errors.Join(err, os.WriteFile(name, text, 0o644))
}
