package audit

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const exportBatch = 1000

func (s service) export(ctx context.Context, call *ops.Call, in api.AuditFilter) (api.Download, error) {
	body, file := io.Pipe()
	go func() { file.CloseWithError(s.writeCSV(ctx, file, call.Workspace.ID, filterOf(in, ""))) }()
	return api.Download{ContentType: "text/csv; charset=utf-8", Body: body}, nil
}

func (s service) writeCSV(ctx context.Context, file io.Writer, workspaceID string, filter store.AuditFilter) error {
	// Without the byte-order mark, Excel does not read the file as UTF-8.
	if _, err := io.WriteString(file, "\ufeff"); err != nil {
		return err
	}
	table := csv.NewWriter(file)
	rows := [][]string{{"time", "person", "via", "assistant", "address", "operation", "app", "outcome", "detail"}}
	for {
		records, err := s.db.AuditRecords(ctx, workspaceID, filter, exportBatch)
		if err != nil {
			return fmt.Errorf("list audit records: %w", err)
		}
		for _, record := range records {
			rows = append(rows, rowOf(record))
			filter.Before = record.ID
		}
		if err := table.WriteAll(rows); err != nil || len(records) < exportBatch {
			return err
		}
		rows = rows[:0]
	}
}

func rowOf(record store.AuditRecord) []string {
	var detail strings.Builder
	if len(record.Detail.V) > 0 {
		encoder := json.NewEncoder(&detail)
		encoder.SetEscapeHTML(false)
		encoder.Encode(record.Detail.V) // A map of strings always encodes.
	}
	row := []string{
		record.At.Time().Format(time.RFC3339), record.Email, record.Via, record.Assistant, record.Address,
		record.Operation, record.App, record.Outcome, strings.TrimSpace(detail.String()),
	}
	for i, cell := range row {
		row[i] = asText(cell)
	}
	return row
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
