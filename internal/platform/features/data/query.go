package data

import (
	"context"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/redact"
)

func (s *Service) query(ctx context.Context, call *ops.Call, in api.QueryInput) (api.Rows, error) {
	reply, at, err := s.readAt(ctx, call.App, in.Preview, in.At, task.Request{Action: task.Query, SQL: in.SQL, Cursor: in.Cursor, Limit: in.Limit})
	reply.Rows.At = at
	if err != nil {
		if live, _ := s.DB.LiveBefore(ctx, call.App.ID, store.NoBound); live.Build.V.Release.Migrate != "" {
			err = migrate.ForOwnTool(err)
		}
	}
	return reply.Rows, err
}

func (s *Service) listTables(ctx context.Context, call *ops.Call, in api.ListTablesInput) (api.TableList, error) {
	reply, at, err := s.readAt(ctx, call.App, in.Preview, in.At, task.Request{Action: task.Tables, CountRows: true})
	reply.Tables.At = at
	return reply.Tables, err
}

func (s *Service) readAt(ctx context.Context, app store.App, preview, when string, request task.Request) (reply task.Reply, at time.Time, err error) {
	at, err = s.withDatabase(ctx, app, preview, when, func(database store.Dataset) (err error) {
		reply, err = s.readRedacted(ctx, database, request)
		return err
	})
	return reply, at, err
}

// readRedacted is read for an answer that goes to a person. An app may have stored one of its secrets, and no operation returns one.
func (s *Service) readRedacted(ctx context.Context, database store.Dataset, request task.Request) (task.Reply, error) {
	redactor, err := s.Secrets.Redactor(ctx, database.AppID)
	if err != nil {
		return task.Reply{}, err
	}
	reply, err := s.read(ctx, database, request)
	redactReply(redactor, reply)
	return reply, migrate.Explain(api.CodeQueryFailed, err)
}

func redactReply(redactor *redact.Redactor, reply task.Reply) {
	if fault := reply.Failure; fault != nil {
		fault.Cause = redactor.String(fault.Cause)
	}
	for _, row := range reply.Rows.Rows {
		for i, value := range row {
			if text, ok := value.(string); ok {
				row[i] = redactor.String(text)
			}
		}
	}
}

// read is run for a task that any collaborator may ask for at any time.
func (s *Service) read(ctx context.Context, database store.Dataset, request task.Request) (task.Reply, error) {
	if err := s.readers.Acquire(ctx, 1); err != nil {
		return task.Reply{}, err
	}
	defer s.readers.Release(1)
	return s.run(ctx, database, request)
}
