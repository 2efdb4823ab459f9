package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/spreadsheet"
)

const exportBatch = 1000

func (s service) export(ctx context.Context, call *ops.Call, in api.AuditFilter) (api.Download, error) {
	body, file := io.Pipe()
	go func() { file.CloseWithError(s.writeCSV(ctx, file, call.Workspace.ID, filterOf(in, ""))) }()
	return api.Download{ContentType: spreadsheet.ContentType, Body: body}, nil
}

func (s service) writeCSV(ctx context.Context, file io.Writer, workspaceID string, filter store.AuditFilter) error {
	sheet, err := spreadsheet.New(file, "time", "person", "via", "assistant", "address", "operation", "app", "outcome", "detail")
	if err != nil {
		return err
	}
	for {
		records, err := s.db.AuditRecords(ctx, workspaceID, filter, exportBatch)
		if err != nil {
			return fmt.Errorf("list audit records: %w", err)
		}
		var rows [][]any
		for _, record := range records {
			rows = append(rows, rowOf(record))
			filter.Before = record.ID
		}
		if err := sheet.Write(rows); err != nil || len(records) < exportBatch {
			return err
		}
	}
}

func rowOf(record store.AuditRecord) []any {
	var detail strings.Builder
	if len(record.Detail.V) > 0 {
		encoder := json.NewEncoder(&detail)
		encoder.SetEscapeHTML(false)
		encoder.Encode(record.Detail.V) // A map of strings always encodes.
	}
	return []any{
		record.At.Time().Format(time.RFC3339), record.Email, record.Via, record.Assistant, record.Address,
		record.Operation, record.App, record.Outcome, strings.TrimSpace(detail.String()),
	}
}
