package migrate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/problem"
)

const (
	// changeTime is less than the 30 seconds for which an app's own writes wait.
	changeTime = 20 * time.Second
	sampleRows = 5
)

// changeSession is a session that changes rows as the app would: foreign keys hold, and cascades and triggers act.
type changeSession interface {
	// returning rewrites a statement to return the rows that it changes. One that cannot comes back as it is.
	returning(ctx context.Context, sql string) (string, error)
	// change runs a statement, and counts the rows that it changed itself.
	change(ctx context.Context, sql string, visit func(row []any) error) (columns []string, rows int64, err error)
	// changed checks what a commit would check, and counts every change so far by table.
	changed(ctx context.Context) ([]api.TableChange, error)
	commit(ctx context.Context) error
	close()
}

// Change runs statements that change rows in one transaction, which it commits if apply is set and otherwise undoes.
// After an *Error the database is as it was.
func (d Database) Change(ctx context.Context, sql string, apply bool) (api.DataChange, error) {
	statements, err := rowChanges(d.Engine, sql)
	if err != nil {
		return api.DataChange{}, err
	}
	limited, cancel := context.WithTimeout(ctx, changeTime)
	defer cancel()
	s, err := d.beginChange(limited)
	if err != nil {
		return api.DataChange{}, Describe(cannotOpen, err)
	}
	defer s.close()

	result, err := runChanges(limited, s, statements)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return api.DataChange{}, unchanged(fmt.Sprintf("The change was stopped after %v, since it keeps the app from writing.", changeTime),
			"Change fewer rows at a time, with WHERE.")
	}
	if err == nil && apply {
		err = s.commit(ctx)
		result.Applied = err == nil
	}
	return result, Describe("Nothing was changed", err)
}

func (d Database) beginChange(ctx context.Context) (changeSession, error) {
	if d.Engine == appconfig.SQLite {
		return beginSQLiteChange(ctx, d.Source)
	}
	s, err := beginPostgres(ctx, d.Source, true)
	if err != nil {
		return nil, err
	}
	return postgresChange{s.(*postgresSession)}, nil
}

func runChanges(ctx context.Context, s changeSession, statements []statement) (result api.DataChange, err error) {
	result.Sample = api.Rows{Columns: []string{}, Rows: [][]any{}}
	for _, statement := range statements {
		sql, room := statement.text, sampleRows-len(result.Sample.Rows)
		if room > 0 {
			if sql, err = s.returning(ctx, sql); err != nil {
				return result, err
			}
		}
		var sample api.Rows
		columns, rows, err := s.change(ctx, sql, func(row []any) error {
			if len(sample.Rows) < room {
				addRow(&sample, row)
			}
			return nil
		})
		if err != nil {
			return result, Describe(fmt.Sprintf("Nothing was changed, because the statement at line %d failed", statement.line), err)
		}
		result.RowsAffected += rows
		if len(sample.Rows) > 0 && (len(result.Sample.Rows) == 0 || slices.Equal(columns, result.Sample.Columns)) {
			result.Sample.Columns, result.Sample.Rows = columns, append(result.Sample.Rows, sample.Rows...)
		}
	}
	if result.Tables, err = s.changed(ctx); err != nil {
		return result, err
	}
	if slices.ContainsFunc(result.Tables, func(t api.TableChange) bool { return t.Table == historyTable }) {
		return result, unchanged("The table "+historyTable+" is Ghosty's record of applied migrations.", "Leave it as it is, and make a new migration instead.")
	}
	return result, nil
}

// rowChanges splits SQL, and refuses all of it unless every statement only changes rows.
// So none can end the transaction, change a setting, or open another file.
func rowChanges(engine appconfig.Database, sql string) (changes []statement, err error) {
	for _, s := range split(engine, strings.TrimPrefix(sql, "\ufeff")) {
		refuse := func(why, next string) error {
			return unchanged(fmt.Sprintf("The statement at line %d %s.", s.line, why), next)
		}
		switch mainVerb(engine, s) {
		case "INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE":
		case "BEGIN", "START", "COMMIT", "END":
			continue // The SQL's own transaction is part of ours.
		case "SELECT", "VALUES", "TABLE":
			return nil, refuse("is a query", "Read with `ghosty query` (or query_data). To see the changed rows, end a change with RETURNING.")
		case "CREATE", "ALTER", "DROP":
			return nil, refuse("changes tables, not rows", "Make a migration with `ghosty migrate new` (or create_migration) and deploy it.")
		default:
			return nil, refuse("is not an INSERT, UPDATE or DELETE", "Remove it. All the statements run in one transaction.")
		}
		for _, token := range tokens(engine, s.text) {
			if strings.EqualFold(token, "setval") && engine == appconfig.Postgres {
				return nil, refuse("calls setval, which a dry run could not undo", "Set a sequence in a migration.")
			}
		}
		if name := endsSessions(engine, s); name != "" {
			return nil, refuse("calls "+name+", which would cut off the running app's work", "To restart the app, run `ghosty redeploy`.")
		}
		if fault := s.checkPlaceholders(engine); fault != nil {
			return nil, fault
		}
		changes = append(changes, s)
	}
	if len(changes) == 0 {
		return nil, unchanged("There is no statement to run.", "Give an INSERT, UPDATE or DELETE.")
	}
	return changes, nil
}

// mainVerb is a statement's first word or, after WITH, the one that follows its named queries.
func mainVerb(engine appconfig.Database, s statement) string {
	depth := 0
	for _, token := range tokens(engine, s.text) {
		switch word := strings.ToUpper(token); {
		case !s.startsWith("WITH"):
			return word
		case word == "(":
			depth++
		case word == ")":
			depth--
		case depth == 0 && slices.Contains([]string{"SELECT", "VALUES", "TABLE", "INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE"}, word):
			return word
		}
	}
	return ""
}

func unchanged(cause, next string) *Error {
	return &Error{Problem: problem.Problem{Cause: cause + " Nothing was changed.", Next: next}}
}
