package migrate

import (
	"context"
	"fmt"
	"slices"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/problem"
)

// Plan is what a database should have had.
type Plan struct {
	Migrations []File `json:"migrations,omitempty"`
	// Seed runs after the migrations, once in a database's life.
	Seed *File `json:"seed,omitempty"`
	// AllowDataLoss lets a migration drop a table or column that holds data.
	AllowDataLoss bool `json:"allow_data_loss,omitempty"`
	// Personal is a builder's dev data or a preview's, where a collaborator's migration may arrive after a later one, and a file may be renumbered.
	Personal bool `json:"personal,omitempty"`
}

// Outcome is what applying a plan did, or would do.
type Outcome struct {
	// Files holds paths.
	Files []string `json:"files,omitempty"`
	// Dropped describes the stored data that went, as in "the column notes.author".
	Dropped []string `json:"dropped,omitempty"`
}

// Pending tells which files Apply would run, and changes nothing.
func (d Database) Pending(ctx context.Context, plan Plan) (Outcome, error) {
	s, pending, err := d.beginPlan(ctx, plan, false)
	if err != nil {
		return Outcome{}, err
	}
	s.close()
	return outcomeOf(pending), nil
}

// Apply runs every pending file in one transaction. It makes a SQLite file that is not there.
// After an *Error the database is as it was.
func (d Database) Apply(ctx context.Context, plan Plan) (Outcome, error) {
	s, pending, err := d.beginPlan(ctx, plan, true)
	if err != nil {
		return Outcome{}, err
	}
	defer s.close()
	outcome := outcomeOf(pending)
	if len(pending) == 0 {
		return outcome, nil
	}

	work := &batch{session: s, engine: d.Engine, files: pending}
	losses, err := work.runWatchingForLoss(ctx)
	if err == nil && len(losses) > 0 && !plan.AllowDataLoss {
		return Outcome{}, refuseLoss(losses)
	}
	if err == nil {
		err = s.commit(ctx)
	}
	if err != nil {
		return Outcome{}, Describe("The migration failed", err)
	}
	outcome.Dropped = describeLosses(losses)
	return outcome, nil
}

func (d Database) beginPlan(ctx context.Context, plan Plan, writes bool) (session, []File, error) {
	s, err := d.begin(ctx, writes)
	if err != nil {
		return nil, nil, Describe(cannotOpen, err)
	}
	applied, err := readHistory(ctx, s)
	if err == nil && plan.Seed != nil {
		var seeded bool
		if seeded, err = s.seeded(ctx); seeded {
			plan.Seed = nil
		}
	}
	var pending []File
	if err == nil {
		pending, err = applied.pending(plan)
	}
	if err != nil {
		s.close()
		return nil, nil, Describe(cannotOpen, err)
	}
	return s, pending, nil
}

const cannotOpen = "The database cannot be used"

func outcomeOf(files []File) (outcome Outcome) {
	for _, file := range files {
		outcome.Files = append(outcome.Files, file.Path)
	}
	return outcome
}

// batch is the files that one transaction applies.
type batch struct {
	session
	engine appconfig.Database
	files  []File
}

// run applies and records every file. It calls after for each statement that has run.
func (b *batch) run(ctx context.Context, after func(File, statement) error) error {
	for _, file := range b.files {
		for _, s := range split(b.engine, file.SQL) {
			switch {
			case s.startsWith("BEGIN", "START", "COMMIT", "END"):
				continue // The file's own transaction is part of ours.
			case s.startsWith("ROLLBACK", "ABORT") && !slices.Contains(s.opening, "TO"),
				s.startsWith("PREPARE") && slices.Contains(s.opening, "TRANSACTION"),
				s.startsWith("COPY"):
				return &Error{Problem: problem.Problem{
					File: file.Path, Line: s.line,
					Cause: fmt.Sprintf("%s has a statement at line %d that a migration cannot run: %s", file.Path, s.line, s.excerpt()),
					Next:  "Remove it. All pending files run in one transaction, and add rows with INSERT.",
				}}
			}
			if fault := s.checkPlaceholders(b.engine); fault != nil {
				fault.File, fault.Line, fault.Reason, fault.Cause = file.Path, s.line, StatementRefused, file.Path+": "+fault.Cause
				return fault
			}
			if err := exec(ctx, b, s.text); err != nil {
				return blame(file, s, err)
			}
			if err := after(file, s); err != nil {
				return err
			}
		}
		if b.engine == appconfig.Postgres {
			// A file made by pg_dump empties the search path, which the next file must not inherit.
			if err := exec(ctx, b, "RESET search_path"); err != nil {
				return err
			}
		}
		if err := record(ctx, b, file); err != nil {
			return err
		}
	}
	return nil
}
