// Package spreadsheet writes CSV files that are safe to open, whoever wrote their text.
package spreadsheet

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// ContentType is that of what a Writer writes.
const ContentType = "text/csv; charset=utf-8"

// Writer writes rows in which no cell is a formula.
type Writer struct{ table *csv.Writer }

// New starts a file with a row of headings.
func New(w io.Writer, headings ...string) (Writer, error) {
	// Without the byte-order mark, Excel does not read the file as UTF-8.
	if _, err := io.WriteString(w, "\ufeff"); err != nil {
		return Writer{}, err
	}
	sheet, row := Writer{csv.NewWriter(w)}, make([]any, len(headings))
	for i, heading := range headings {
		row[i] = heading
	}
	return sheet, sheet.Write([][]any{row})
}

// Write adds rows. A float64 stays a number, nil is an empty cell, and anything else is text.
func (w Writer) Write(rows [][]any) error {
	records := make([][]string, len(rows))
	for i, row := range rows {
		records[i] = make([]string, len(row))
		for j, value := range row {
			if number, ok := value.(float64); ok {
				records[i][j] = strconv.FormatFloat(number, 'f', -1, 64)
			} else if value != nil {
				records[i][j] = asText(fmt.Sprint(value))
			}
		}
	}
	return w.table.WriteAll(records)
}

// asText puts an apostrophe before whatever a spreadsheet would take for a formula.
// That may be in the middle of a cell, since in many languages a spreadsheet starts a new one at each semicolon.
func asText(cell string) string {
	var text strings.Builder
	atStart := true
	for _, character := range cell {
		if atStart && strings.ContainsRune("=+-@＝＋－＠", character) {
			text.WriteByte('\'')
		}
		text.WriteRune(character)
		atStart = strings.ContainsRune(";\t\r\n", character) || atStart && strings.ContainsRune(` "`, character)
	}
	return text.String()
}
