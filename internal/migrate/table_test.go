package migrate_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/migrate"
)

func TestATableIsFilteredAndSortedWithoutSQL(t *testing.T) {
	const table, who = `odd "name"`, `who's $1?`
	onEach(t, func(t *testing.T, a *app) {
		a.must(`CREATE TABLE "odd ""name""" (id INTEGER PRIMARY KEY, "who's $1?" TEXT, cents INTEGER, due DATE, extra JSON, twice INTEGER GENERATED ALWAYS AS (cents * 2) STORED);
			INSERT INTO "odd ""name""" (id, "who's $1?", cents, due, extra) VALUES (4, 'MUÑOZ', 9, '2026-03-01', '{"a":1}'), (2, '50% [off]*', 100, '2026-01-15', NULL),
				(3, '', 9, NULL, NULL), (1, NULL, NULL, NULL, '[]')`)
		only := func(column string, test api.FilterTest, value string) api.TableView {
			return api.TableView{Filters: []api.Filter{{Column: column, Test: test, Value: value}}}
		}
		for _, c := range []struct {
			view api.TableView
			ids  string
		}{
			{api.TableView{}, "1234"},
			{api.TableView{Sort: "cents"}, "3421"},
			{api.TableView{Sort: "twice", Descending: true}, "2431"},
			{api.TableView{Sort: "extra"}, "1423"},
			{only("", api.FilterContains, "muñoz"), "4"},
			{only("", api.FilterContains, "2026-01"), "2"},
			{only(who, api.FilterContains, "% [off]*"), "2"},
			{only(who, api.FilterContains, "*"), "2"},
			{only(who, api.FilterContains, "_"), ""},
			{only(who, api.FilterContains, "."), ""},
			{only(who, api.FilterIs, "' OR 1=1 --"), ""},
			{only(who, api.FilterEmpty, ""), "13"},
			{only("due", api.FilterNotEmpty, ""), "24"},
			{only("cents", api.FilterIsNot, "9"), "12"},
			{only("cents", api.FilterAtLeast, "10"), "2"},
			{only("twice", api.FilterIs, "18"), "34"},
			{only("extra", api.FilterIs, "[]"), "1"},
			{api.TableView{Filters: []api.Filter{{Column: "due", Test: api.FilterAtMost, Value: "2026-03-01"}, {Column: "cents", Test: api.FilterIs, Value: "9"}}}, "4"},
		} {
			c.view.Table = table
			page, err := a.ReadTable(t.Context(), c.view, 0, 0)
			ids := ""
			for _, row := range page.Rows.Rows {
				ids += fmt.Sprint(row[0])
			}
			if err != nil || ids != c.ids || page.Matches != int64(len(ids)) {
				t.Errorf("%+v: got %q of %d, %v; want %q", c.view, ids, page.Matches, err, c.ids)
			}
		}

		page, err := a.ReadTable(t.Context(), api.TableView{Table: table}, 3, 2)
		if got := fmt.Sprint(page.Columns, page.Rows.Rows, page.Matches); err != nil || got != `[id who's $1? cents due extra twice] [[4 MUÑOZ 9 2026-03-01 {"a":1} 18]] 4` {
			t.Errorf("the last page is %s, %v", got, err)
		}
		for _, view := range []api.TableView{
			{Table: "notes; DROP TABLE notes"},
			{Table: "notes", Sort: "1"},
			{Table: "notes", Filters: []api.Filter{{Column: "nope", Test: api.FilterEmpty}}},
			{Table: "notes", Filters: []api.Filter{{Column: "id", Test: "like"}}},
			{Table: "notes", Filters: []api.Filter{{Test: api.FilterIs, Value: "1"}}},
		} {
			if _, err := a.ReadTable(t.Context(), view, 0, 0); !isFault(err) {
				t.Errorf("%+v: %v", view, err)
			}
		}
	})
}

func isFault(err error) bool {
	_, ok := errors.AsType[*migrate.Error](err)
	return ok
}

func TestAnExportHasEveryRowUncut(t *testing.T) {
	onEach(t, func(t *testing.T, a *app) {
		long := strings.Repeat("long", 100_000)
		a.must(`CREATE TABLE log (n INTEGER, line TEXT, day DATE); INSERT INTO log VALUES (0, '` + long + `', '2026-03-01');
			WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 6000) INSERT INTO log SELECT i, 'line', NULL FROM c`)
		var rows [][]any
		err := a.ExportTable(t.Context(), api.TableView{Table: "log"}, func(batch api.Rows) error {
			rows = append(rows, batch.Rows...)
			return nil
		})
		if err != nil || len(rows) != 6001 || rows[0][1] != long || rows[0][2] != "2026-03-01" || rows[6000][0] != 6000.0 {
			t.Errorf("%d rows, %v", len(rows), err)
		}
		if page, err := a.ReadTable(t.Context(), api.TableView{Table: "log"}, 0, 1); err != nil || !page.Truncated {
			t.Errorf("a page does not say that it cut a value: %v", err)
		}
	})
}

func TestANumberFiltersAColumnWithNoType(t *testing.T) {
	a := newApp(t, appconfig.SQLite)
	a.must("CREATE TABLE loose (id PRIMARY KEY, n) WITHOUT ROWID; INSERT INTO loose VALUES (1, 9), (2, 10)")
	page, err := a.ReadTable(t.Context(), api.TableView{Table: "loose", Filters: []api.Filter{{Column: "n", Test: api.FilterAtLeast, Value: "10"}}}, 0, 0)
	if got := fmt.Sprint(page.Rows.Rows); err != nil || got != "[[2 10]]" {
		t.Errorf("%s, %v", got, err)
	}
}
