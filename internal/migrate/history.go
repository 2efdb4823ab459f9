package migrate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ghosty/ghosty/internal/problem"
)

// history maps the path of each file that a database has had to its checksum.
type history map[string]string

func readHistory(ctx context.Context, s session) (history, error) {
	table, exists, err := s.history(ctx)
	if !exists {
		return nil, err
	}
	rows, err := texts(ctx, s, "SELECT file, checksum FROM "+table)
	applied := history{}
	for _, row := range rows {
		applied[row[0]] = row[1]
	}
	return applied, err
}

func record(ctx context.Context, s session, file File) error {
	table, exists, err := s.history(ctx)
	if err == nil && !exists && file.Path == SeedFile {
		if marked, err := s.markSeeded(ctx); marked || err != nil {
			return err
		}
	}
	if err == nil && !exists {
		err = exec(ctx, s, "CREATE TABLE "+table+" (file TEXT PRIMARY KEY, checksum TEXT NOT NULL, applied_at TEXT NOT NULL)")
	}
	if err != nil {
		return err
	}
	return exec(ctx, s, "INSERT INTO "+table+" VALUES ($1, $2, $3)", file.Path, file.checksum(), time.Now().UTC().Format(time.RFC3339))
}

// migrations lists the applied migrations in order.
func (h history) migrations() []string {
	paths := []string{}
	for path := range h {
		if path != SeedFile {
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, compare)
	return paths
}

// pending returns the plan's files that the database has not had. A file that it has had and the plan lacks
// is no fault: that is older code, on tables that are ahead of it.
func (h history) pending(plan Plan) ([]File, error) {
	var last string
	present := map[string]bool{}
	for _, file := range plan.Migrations {
		present[file.Path] = true
	}
	gone := map[string]string{}
	for _, path := range h.migrations() {
		last = path
		if !present[path] {
			gone[h[path]] = path
		}
	}

	var pending []File
	for _, file := range plan.Migrations {
		checksum := file.checksum()
		differs := func(cause, fix string) error {
			return &Error{Reason: HistoryDiffers, Problem: problem.Problem{File: file.Path, Cause: file.Path + " " + cause, Next: fix}}
		}
		switch applied, known := h[file.Path]; {
		case known && applied != checksum:
			return nil, differs("was edited after it was applied.", "Put the file back as it was, and make the change in a new migration.")
		case known, gone[checksum] != "" && plan.Personal:
		case gone[checksum] != "":
			return nil, differs(fmt.Sprintf("was already applied under the name %s.", gone[checksum]), "Give it that name again.")
		case last != "" && compare(file.Path, last) < 0 && !plan.Personal:
			return nil, differs(fmt.Sprintf("is out of order: it is new, but comes before %s, which is already applied.", last),
				fmt.Sprintf("Run `ghosty pull` (the tool pull_app), which renumbers it, and deploy again. Or rename it so that it comes last, with the number %s or a higher one.", numberAfter(last)))
		default:
			pending = append(pending, file)
		}
	}
	if _, seeded := h[SeedFile]; plan.Seed != nil && !seeded {
		pending = append(pending, *plan.Seed)
	}
	return pending, nil
}
