package data

import (
	"context"
	"encoding/json"
	"io"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/migrate"
	"github.com/ghosty/ghosty/internal/platform/features/data/task"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
	"github.com/ghosty/ghosty/internal/spreadsheet"
)

func (s *Service) readTable(ctx context.Context, call *ops.Call, in api.ReadTableInput) (api.TablePage, error) {
	request := task.Request{Action: task.ReadTable, View: in.TableView, Offset: in.Offset, Limit: in.Limit}
	reply, at, err := s.readAt(ctx, call.App, in.Preview, in.At, request)
	reply.Rows.At = at
	return api.TablePage{Rows: reply.Rows, Matches: reply.Matches}, err
}

// exportTable answers once the first rows have been read, so that a view with a mistake is an error and not a broken file.
func (s *Service) exportTable(ctx context.Context, call *ops.Call, in api.TableInput) (api.Download, error) {
	redactor, err := s.Secrets.Redactor(ctx, call.App.ID)
	if err != nil {
		return api.Download{}, err
	}
	output, taskOutput := io.Pipe()
	go func() {
		_, err := s.withDatabase(ctx, call.App, in.Preview, in.At, func(database store.Dataset) error {
			return s.export(ctx, database, in.TableView, taskOutput)
		})
		taskOutput.CloseWithError(err)
	}()
	replies := json.NewDecoder(output)
	next := func() (reply task.Reply, err error) {
		if err = replies.Decode(&reply); err == nil && reply.Failure != nil {
			err = reply.Failure
		}
		redactReply(redactor, reply)
		return reply, migrate.Explain(api.CodeQueryFailed, err)
	}
	reply, err := next()
	if err != nil {
		output.Close()
		return api.Download{}, err
	}

	body, file := io.Pipe()
	go func() {
		defer output.Close()
		sheet, err := spreadsheet.New(file, reply.Rows.Columns...)
		for err == nil && reply.More {
			if err = sheet.Write(reply.Rows.Rows); err == nil {
				reply, err = next()
			}
		}
		if err == io.EOF { // Only a last reply says that the file is whole.
			err = io.ErrUnexpectedEOF
		}
		file.CloseWithError(err)
	}()
	return api.Download{ContentType: spreadsheet.ContentType, Body: body}, nil
}

// export runs one at a time for each app. It goes at its download's pace, so it takes no place among the readers.
func (s *Service) export(ctx context.Context, database store.Dataset, view api.TableView, out *io.PipeWriter) error {
	ctx, unlock, err := s.Locks.Lock(ctx, "export "+database.AppID)
	if err != nil {
		return err
	}
	defer unlock()
	spec, _, err := s.taskSpec(ctx, database, task.ExportTable)
	if err != nil {
		return err
	}
	// A download that stalls would otherwise hold the task's output, and so the lock, for ever.
	ctx, cancel := context.WithTimeoutCause(ctx, migrate.ExportTime, errTimeUp)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { out.CloseWithError(context.Cause(ctx)) })
	defer stop()
	return s.streamTask(ctx, spec, migrate.ExportTime, task.Request{Action: task.ExportTable, View: view}, cancelOnError{out, cancel})
}

// cancelOnError ends a task whose output nobody reads any more.
type cancelOnError struct {
	io.Writer
	cancel func()
}

func (w cancelOnError) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err != nil {
		w.cancel()
	}
	return n, err
}
