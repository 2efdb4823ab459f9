package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/workflow"
	"github.com/ghosty/ghosty/internal/terminal"
)

func queryCommand(term *terminal.Terminal) *cobra.Command {
	var in api.QueryInput
	var where, confirm string
	var write bool
	return command[any]{
		Use: "query SQL", Short: "Read from the app's database, or change its rows", Args: takes(1, 1),
		Long: "Run one statement that only reads, for at most 10 seconds. With --write, show what INSERT, UPDATE or DELETE statements would change,\n" +
			"and with --confirm too, apply them after a snapshot. Whatever touches live data is recorded in the audit log.",
		Example: `  ghosty query "SELECT count(*) FROM notes"
  ghosty query --env dev "SELECT * FROM notes"
  ghosty query --write "DELETE FROM notes WHERE id = 7"`,
		Flags: func(flags *pflag.FlagSet) {
			flags.StringVar(&where, "env", "", "`WHICH` data: live (the default) or dev, which is your own")
			flags.IntVar(&in.Limit, "limit", 0, "at most `N` rows (default 200, at most 5000)")
			flags.StringVar(&in.Cursor, "cursor", "", "go on from the `CURSOR` that the page before gave")
			flags.StringVar(&in.At, "at", "", "read the live data as it was "+whenHelp)
			flags.BoolVar(&write, "write", false, "change rows; without --confirm it is a dry run")
			flags.StringVar(&confirm, "confirm", "", "the `APP`'s name, to apply a --write")
			previewFlag(flags, &in.Preview)
		},
		Run: func(ctx context.Context, env workflow.Env, args []string) (any, error) {
			in.SQL = args[0]
			switch {
			case !write && confirm != "":
				return nil, terminal.Usagef("--confirm applies a change, so it goes with --write.")
			case !write:
				return env.Query(ctx, where, in)
			case in.At != "" || in.Limit != 0 || in.Cursor != "" || where != "" && !(strings.EqualFold(where, "live") && in.Preview == ""):
				return nil, terminal.Usagef("--write changes today's live data or a preview's, so it takes no --at, --limit, --cursor or other --env.")
			}
			return workflow.Call(ctx, env, api.ChangeData, api.ChangeDataInput{DataRef: in.DataRef, SQL: in.SQL, Confirm: confirm})
		},
		Show: func(result any) {
			if write {
				showChange(term, result.(api.DataChange))
			} else {
				showRows(term, result.(api.Rows))
			}
		},
	}.build(term)
}

func showRows(term *terminal.Terminal, answer api.Rows) {
	list(term, answer.Rows, "No rows.", answer.Columns, showValues)
	showMoment(term, answer.At)
	if answer.NextCursor != "" {
		term.Notef("There are more rows. Go on with --cursor %s, or raise --limit.", answer.NextCursor)
	} else if answer.Truncated {
		term.Notef("A long value was cut.")
	}
}

func showChange(term *terminal.Terminal, change api.DataChange) {
	list(term, change.Tables, "", []string{"TABLE", "INSERTED", "UPDATED", "DELETED"}, func(t api.TableChange) []string {
		return []string{t.Table, fmt.Sprint(t.Inserted), fmt.Sprint(t.Updated), fmt.Sprint(t.Deleted)}
	})
	if len(change.Sample.Rows) > 0 {
		term.Printf("\n%d of %d rows, as they become or, if deleted, as they were:", len(change.Sample.Rows), change.RowsAffected)
		list(term, change.Sample.Rows, "", change.Sample.Columns, showValues)
		term.Printf("")
	}
	advise(term, change.Note)
}

func showValues(row []any) []string {
	cells := make([]string, len(row))
	for i, value := range row {
		switch value := value.(type) {
		case nil:
			cells[i] = "NULL"
		case float64:
			cells[i] = strconv.FormatFloat(value, 'f', -1, 64)
		default:
			cells[i] = fmt.Sprint(value)
		}
	}
	return cells
}
