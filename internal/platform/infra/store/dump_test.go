package store

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestADumpCoversEveryTable(t *testing.T) {
	s, err := Location{File: filepath.Join(t.TempDir(), "store.db")}.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	made, err := all[string](t.Context(), s.read, `
		SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ($1, 'sqlite_sequence') ORDER BY rowid`, formatTable)
	if dumped := tablesOf(LatestFormat()); err != nil || !slices.Equal(made, dumped) {
		t.Errorf("the migrations make %v, but a dump holds %v (%v)", made, dumped, err)
	}
	for _, table := range made {
		types, _ := s.columnTypes(t.Context(), table)
		for column, columnType := range types {
			if !slices.Contains([]string{"TEXT", "BIGINT", "INTEGER", "BOOLEAN", "BYTEA"}, columnType) {
				t.Errorf("a dump cannot carry %s.%s, of type %q", table, column, columnType)
			}
			if strings.HasPrefix(column, "sealed_") != (columnType == "BYTEA") {
				t.Errorf("%s.%s must be both binary and named as sealed, or neither", table, column)
			}
		}
	}
}

func TestADumpThatIsCutLoadsNoRow(t *testing.T) {
	from, to := Location{File: filepath.Join(t.TempDir(), "from.db")}, Location{File: filepath.Join(t.TempDir(), "to.db")}
	s, err := from.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var dump bytes.Buffer
	if err := s.CreateWorkspace(t.Context(), NewWorkspace("acme")); err != nil || from.Dump(t.Context(), &dump) != nil {
		t.Fatal(err)
	}
	if to.Load(t.Context(), bytes.NewReader(bytes.TrimSuffix(dump.Bytes(), []byte("null\n")))) == nil {
		t.Fatal("the dump loaded without its last line")
	}
	if err := to.Load(t.Context(), &dump); err != nil {
		t.Errorf("rows of the first attempt were in the way: %v", err)
	}
}
