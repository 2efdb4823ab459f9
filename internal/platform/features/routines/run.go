package routines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/hosting/supervisor"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const (
	// longestRun is how long a run may go unheard of. A path gets no longer than an old version has to finish after a deploy.
	longestRun = min(appconfig.LongestPathRun, supervisor.LongestDrain)
	// A list shows usualRuns of a routine's keptRuns, unless it is asked for more.
	usualRuns, keptRuns = 3, 100
	// maxWaitSeconds is under the minute that most assistants allow a tool.
	maxWaitSeconds = 45

	interrupted = "The server stopped during the run, so it may not have finished. It was not made again."
)

func (s *Service) runScheduled(e *entry, due time.Time) {
	run, err := s.claim(s.ctx, e, store.TimeOf(due), "")
	if err == nil && run.Status == api.RunRunning {
		s.finish(e, run)
	} else if err != nil && !errors.Is(err, store.ErrExists) && s.ctx.Err() == nil {
		slog.Error("start routine", "app", e.appID, "routine", e.Name, "error", err)
	}
}

func (s *Service) runNow(ctx context.Context, call *ops.Call, in api.RunRoutineInput) (api.RoutineRun, error) {
	entries := s.entries(call.App.ID)
	at := slices.IndexFunc(entries, func(e *entry) bool { return e.Name == in.Name })
	if at < 0 {
		return api.RoutineRun{}, api.Errorf(api.CodeNotFound, "The live version of %s has no routine of that name.", call.App.Name).
			Then("`ghosty routines list` lists them. A new one in app.config.json needs a deploy first.")
	}
	run, err := s.claim(ctx, entries[at], store.Now(), call.Person.Email)
	if errors.Is(err, store.ErrExists) {
		return api.RoutineRun{}, api.Errorf(api.CodeBusy, "That routine is running already, and runs do not overlap.").Then("Wait for it to end: `ghosty routines list` shows its runs.")
	} else if err != nil {
		return api.RoutineRun{}, fmt.Errorf("start routine: %w", err)
	}

	ended := make(chan store.RoutineRun, 1)
	s.running.Go(func() { ended <- s.finish(entries[at], run) })
	select {
	case finished := <-ended:
		return describe(finished), nil
	case <-time.After(time.Duration(ops.Amount(in.WaitSeconds, 0, maxWaitSeconds)) * time.Second):
	case <-call.Stopping:
	case <-ctx.Done():
	}
	return describe(run), nil
}

// claim records the start of a run. While another is under way, a scheduled one is recorded as skipped,
// and one by hand is refused with store.ErrExists.
func (s *Service) claim(ctx context.Context, e *entry, due store.Time, by string) (run store.RoutineRun, err error) {
	if err := s.failAbandoned(ctx, ""); err != nil {
		return run, err
	}
	err = s.DB.Tx(ctx, func(q *store.Queries) error {
		run = store.RoutineRun{AppID: e.appID, Routine: e.Name, DueAt: due, By: by, Status: api.RunRunning, Holder: s.Server, StartedAt: store.Now()}
		busy, err := q.RoutineIsRunning(ctx, e.appID, e.Name)
		if err != nil {
			return err
		}
		if busy && by != "" {
			return store.ErrExists
		}
		if busy {
			run.Status, run.Detail, run.EndedAt = api.RunSkipped, "The run before was still going.", run.StartedAt
		}
		return q.AddRoutineRun(ctx, run, keptRuns)
	})
	return run, err
}

// failAbandoned ends the runs of a server that has restarted, and any that has been silent for too long to be going still.
func (s *Service) failAbandoned(ctx context.Context, restarted string) error {
	if err := s.DB.FailAbandonedRuns(ctx, restarted, store.Now().Add(-longestRun-time.Minute), interrupted); err != nil {
		return fmt.Errorf("end abandoned runs: %w", err)
	}
	return nil
}

// finish makes a run and records how it went, once it has ended.
func (s *Service) finish(e *entry, run store.RoutineRun) store.RoutineRun {
	if e.Command != "" {
		run.Detail = s.runCommand(e, run)
	} else {
		run.HTTPStatus, run.Detail = s.runRequest(e)
	}
	if run.Status, run.EndedAt = api.RunSucceeded, store.Now(); run.Detail != "" {
		run.Status = api.RunFailed
	}
	if run.Status == api.RunFailed {
		s.Logs.Note(logs.Output(e.appID, ""), fmt.Sprintf("The routine %s failed. %s", e.Name, run.Detail))
	}
	if err := s.DB.EndRoutineRun(context.WithoutCancel(s.ctx), run); err != nil {
		slog.Error("record routine", "app", e.appID, "routine", e.Name, "error", err)
	}
	if run.Status == api.RunFailed && s.Failed != nil {
		s.Failed(run)
	}
	return run
}

// runRequest calls the routine's path, and returns the app's answer, with why the run failed or else "".
func (s *Service) runRequest(e *entry) (status int, failure string) {
	ctx, cancel := context.WithTimeout(s.ctx, e.TimeLimit())
	defer cancel()
	answer := &discarded{header: http.Header{}}
	err := s.call(ctx, e, answer)
	switch {
	case s.ctx.Err() != nil:
		failure = interrupted
	case ctx.Err() != nil:
		failure = fmt.Sprintf(`The app had not finished answering after %v, so it was restarted to end the run. Work that takes longer belongs in a routine with a "command".`, e.TimeLimit())
	case err != nil:
		failure = "The app did not start, or crashed or hung up before it had answered."
	case answer.status/100 != 2:
		failure = fmt.Sprintf("The app answered %s %s with status %d.", e.method(), e.Path, answer.status)
	}
	return answer.status, failure
}

func (s *Service) call(ctx context.Context, e *entry, answer http.ResponseWriter) error {
	site := s.Sites.Find(e.appID, "")
	if site == nil {
		return supervisor.ErrNotDeployed
	}
	restart, err := site.Restarter(ctx)
	if err != nil {
		return err
	}
	defer func() {
		// Hanging up ends no handler, which would go on beside the next run.
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			restart("the routine " + e.Name + " ran out of time. It starts again.")
		}
	}()
	request, err := http.NewRequestWithContext(ctx, e.method(), site.Route().URL+e.Path, http.NoBody)
	if err != nil {
		return err
	}
	request.Header.Set("Origin", site.Route().URL) // Frameworks refuse a POST without it.
	request.Header.Set("User-Agent", "ghosty-routine")
	// Handlers written for Vercel's cron jobs, which are GETs, check for this.
	if e.Method == http.MethodGet {
		secret, err := s.CronSecret(ctx, e.appID)
		if err != nil {
			return err
		}
		if secret != "" {
			request.Header.Set("Authorization", "Bearer "+secret)
		}
	}
	return s.Send(answer, request, site, "X-Ghosty-Routine", e.Name)
}

func (e *entry) method() string { return cmp.Or(e.Method, http.MethodPost) }

// discarded is an http.ResponseWriter that keeps only the status.
type discarded struct {
	header http.Header
	status int
}

func (d *discarded) Header() http.Header         { return d.header }
func (d *discarded) WriteHeader(status int)      { d.status = status }
func (d *discarded) Write(p []byte) (int, error) { return len(p), nil }
