package terminal

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
)

// Table prints rows in aligned columns, under a header unless it is nil. It prints nothing under --json.
func (t *Terminal) Table(header []string, rows [][]string) {
	if header != nil {
		rows = append([][]string{header}, rows...)
	}
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = OneLine(cell)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	columns.Flush()
	for line := range strings.Lines(table.String()) {
		t.Printf("%s", strings.TrimRight(line, " \n"))
	}
}

// When writes a moment for a table, in this computer's time zone.
func When(moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	return moment.Local().Format(time.DateTime)
}

// Tick marks something as in order or not.
func Tick(ok bool) string {
	if ok {
		return "✓"
	}
	return "✗"
}

// CheckRows is one check in a table, with its fix below it if it failed.
func CheckRows(ok bool, name, detail, fix string) [][]string {
	rows := [][]string{{Tick(ok) + " " + name, detail}}
	if !ok {
		rows = append(rows, []string{"", fix})
	}
	return rows
}
