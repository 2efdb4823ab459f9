package migrate

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/problem"
)

// Data loss is judged by what happens to the database, not by what the SQL looks like. A column is dropped when it
// ceases to exist: a renamed one does not. A dropped column is lost unless it was empty before the batch, or the batch
// ends with a column of the same name that has all its values, as when SQLite's tables are rebuilt.

// drop is a column from before the batch, and the statement that ended it.
type drop struct {
	column
	file File
	by   statement
	// successor is the column of the same name once the batch has run, and wholeTable says that no table of its name is left.
	successor  *column
	wholeTable bool
	// emptied says that the column is still there, in a table with no rows.
	emptied bool
}

// runWatchingForLoss runs the batch and returns the columns whose data it lost.
func (b *batch) runWatchingForLoss(ctx context.Context) ([]drop, error) {
	if err := exec(ctx, b, "SAVEPOINT ghosty_start"); err != nil {
		return nil, err
	}
	drops, err := b.findDrops(ctx)
	if err != nil || len(drops) == 0 {
		return nil, err
	}

	// That was a rehearsal. Now that we know which tables matter, the live app is kept out of them from the start,
	// so that no row arrives between a table's copy and its drop.
	if err := exec(ctx, b, "ROLLBACK TO ghosty_start"); err != nil {
		return nil, err
	}
	before := make([][]uint64, len(drops))
	for i, dropped := range drops {
		if err := b.lock(ctx, dropped.quoted); err != nil {
			return nil, err
		}
		if before[i], err = hashValues(ctx, b, dropped.column, dropped.successor == nil); err != nil {
			return nil, err
		}
	}
	if err := b.run(ctx, func(File, statement) error { return nil }); err != nil {
		return nil, err
	}

	var losses []drop
	for i, dropped := range drops {
		var after []uint64
		if dropped.successor != nil && len(before[i]) > 0 {
			if after, err = hashValues(ctx, b, *dropped.successor, false); err != nil {
				return nil, err
			}
		}
		if !includes(after, before[i]) {
			losses = append(losses, dropped)
		}
	}
	return losses, nil
}

// findDrops runs the batch, following each column that was there before it.
func (b *batch) findDrops(ctx context.Context) (drops []drop, err error) {
	original, err := b.columns(ctx)
	if err != nil {
		return nil, err
	}
	type followed struct{ original, now column }
	alive := make([]followed, len(original))
	for i, c := range original {
		alive[i] = followed{c, c}
	}

	err = b.run(ctx, func(file File, s statement) error {
		if len(alive) == 0 || !b.mayDrop(s) {
			return nil
		}
		// SQLite moves a table's columns up when one goes, and PostgreSQL never reuses a position.
		identity := func(c column) [2]string { return [2]string{c.tableID, c.position} }
		if b.engine == appconfig.SQLite && !s.renames {
			identity = func(c column) [2]string { return [2]string{c.tableID, c.name} }
		}
		columns, err := b.columns(ctx)
		current := make(map[[2]string]column, len(columns))
		for _, c := range columns {
			current[identity(c)] = c
		}
		var survivors []followed
		for _, f := range alive {
			if now, ok := current[identity(f.now)]; ok {
				survivors = append(survivors, followed{f.original, now})
			} else {
				drops = append(drops, drop{column: f.original, file: file, by: s})
			}
		}
		alive = survivors
		return err
	})
	if err != nil || len(drops) == 0 {
		return nil, err
	}

	final, err := b.columns(ctx)
	for i := range drops {
		drops[i].findSuccessor(final)
	}
	return drops, err
}

func (d *drop) findSuccessor(final []column) {
	d.wholeTable = true
	for _, c := range final {
		if strings.EqualFold(c.table, d.table) {
			d.wholeTable = false
			if strings.EqualFold(c.name, d.name) {
				d.successor = &c
			}
		}
	}
}

// mayDrop spares a file of many rows a look at the tables after each. PostgreSQL can drop from inside a function.
func (b *batch) mayDrop(s statement) bool {
	return s.startsWith("DROP", "ALTER") || b.engine == appconfig.Postgres && s.startsWith("DO", "CALL", "SELECT", "WITH")
}

// hashValues returns a sorted hash of each of a column's values, or of only one if all that matters is whether it has any.
func hashValues(ctx context.Context, s session, c column, onlyOne bool) (hashes []uint64, err error) {
	query := fmt.Sprintf("SELECT CAST(%[1]s AS TEXT) FROM %[2]s WHERE %[1]s IS NOT NULL", quote(c.name), c.quoted)
	if onlyOne {
		query += " LIMIT 1"
	}
	hash := func(row []any) error {
		text, _ := row[0].(string)
		// 3 is the same value in a column that has become REAL.
		sum := fnv.New64a()
		sum.Write([]byte(strings.TrimSuffix(text, ".0")))
		hashes = append(hashes, sum.Sum64())
		return nil
	}
	err = s.seeingAllRows(ctx, c.quoted, func() error {
		_, err := s.each(ctx, query, hash)
		return err
	})
	slices.Sort(hashes)
	return hashes, err
}

// includes reports whether one sorted list has every item of another, as many times.
func includes(all, wanted []uint64) bool {
	for _, item := range all {
		if len(wanted) > 0 && item == wanted[0] {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}

func describeLosses(losses []drop) (described []string) {
	for _, lost := range losses {
		switch {
		case lost.emptied:
			described = append(described, "the rows of "+lost.table)
		case lost.wholeTable:
			described = append(described, "the table "+lost.table)
		case lost.successor != nil:
			described = append(described, "values of "+lost.label())
		default:
			described = append(described, "the column "+lost.label())
		}
	}
	return slices.Compact(described)
}

// List joins the first few of some names, and counts the rest.
func List(names []string) string {
	const mostNamed = 10
	if more := len(names) - mostNamed; more > 0 {
		names = append(names[:mostNamed:mostNamed], fmt.Sprintf("%d more", more))
	}
	return strings.Join(names, ", ")
}

func refuseLoss(losses []drop) *Error {
	first := losses[0]
	return &Error{Reason: LosesData, Problem: problem.Problem{
		File: first.file.Path, Line: first.by.line,
		Cause: fmt.Sprintf("%s would drop stored data: %s. The statement, at line %d, is: %s",
			first.file.Path, List(describeLosses(losses)), first.by.line, first.by.excerpt()),
		Next: "Confirm the loss, or change the migration so that it keeps the data.",
	}}
}
