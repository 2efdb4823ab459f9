// Package routines calls paths of live apps, or runs their commands, on the schedules in their configs.
package routines

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/platform/hosting/routing"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

// catchUp is how late a run may be made, after the server was down at its time. Only the last one missed is.
const catchUp = 6 * time.Hour

// Options are what routines need.
type Options struct {
	DB    *store.Store
	Sites *routing.Sites
	Logs  *logs.Store
	Send  routing.Sender
	// CronSecret returns the value of an app's live secret CRON_SECRET, or "".
	CronSecret func(ctx context.Context, appID string) (string, error)
	// Server names this server on the runs it makes.
	Server string
	// Failed hears of each run that fails. It may be nil.
	Failed func(store.RoutineRun)
}

// Service keeps the schedules of the versions that are live.
type Service struct {
	Options

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	byApp map[string][]*entry
}

// entry is one routine of one app.
type entry struct {
	appconfig.Routine
	appID    string
	schedule schedule
	due      time.Time
}

// New returns the service. Call Start once the sites are loaded.
func New(options Options) *Service {
	s := &Service{Options: options, byApp: map[string][]*entry{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Bind gives the operations their handlers.
func (s *Service) Bind(r *ops.Registry) {
	ops.Bind(r, api.ListRoutines, s.list)
	ops.Bind(r, api.RunRoutine, s.runNow)
}

// Start reads the schedules and keeps them until Close.
func (s *Service) Start(ctx context.Context) error {
	if err := s.failAbandoned(ctx, s.Server); err != nil {
		return err
	}
	s.DB.Follow(s.ctx, store.TopicApp, s.load)
	if err := s.load(ctx, ""); err != nil {
		return err
	}
	s.running.Go(func() {
		for {
			now := time.Now()
			s.startDue(now)
			select {
			case <-time.After(time.Until(now.Truncate(time.Minute).Add(time.Minute))):
			case <-s.ctx.Done():
				return
			}
		}
	})
	return nil
}

// Close ends the runs that are under way, which are recorded as failed and not made again.
func (s *Service) Close() {
	s.cancel()
	s.running.Wait()
}

// load reads the routines of one app, or of all. A routine that has not changed keeps its next time.
func (s *Service) load(ctx context.Context, appID string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	deploys, err := s.DB.LiveDeploysWithRoutines(ctx, appID)
	if err != nil {
		return fmt.Errorf("list routines: %w", err)
	}
	loaded := map[string][]*entry{}
	for _, deploy := range deploys {
		for _, routine := range deploy.Build.V.Config.Routines {
			e, err := s.entryFor(deploy, routine)
			if err != nil {
				// Such as a time zone that this machine lacks. It must not stop other routines, or the server's start.
				slog.Error("schedule a routine", "app", deploy.AppID, "routine", routine.Name, "error", err)
				continue
			}
			loaded[deploy.AppID] = append(loaded[deploy.AppID], e)
		}
	}
	if appID == "" {
		s.byApp = loaded
	} else if s.byApp[appID] = loaded[appID]; len(loaded) == 0 {
		delete(s.byApp, appID)
	}
	return nil
}

func (s *Service) entryFor(deploy store.Deploy, routine appconfig.Routine) (*entry, error) {
	known := s.byApp[deploy.AppID]
	if at := slices.IndexFunc(known, func(e *entry) bool { return e.Routine == routine }); at >= 0 {
		return known[at], nil
	}
	schedule, err := scheduleOf(routine)
	if err != nil {
		return nil, err
	}
	// Starting in the past is safe, since the store refuses a second run for the same time.
	since := max(deploy.EndedAt, store.Now().Add(-catchUp)).Time()
	return &entry{Routine: routine, appID: deploy.AppID, schedule: schedule, due: schedule.next(since)}, nil
}

func (s *Service) startDue(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entries := range s.byApp {
		for _, e := range entries {
			var last time.Time
			for ; !e.due.IsZero() && !e.due.After(now); e.due = e.schedule.next(e.due) {
				last = e.due
			}
			if !last.IsZero() && s.Sites.Status(e.appID, "") != api.AppPaused {
				s.running.Go(func() { s.runScheduled(e, last) })
			}
		}
	}
}

func (s *Service) entries(appID string) []*entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byApp[appID]
}

func (s *Service) list(ctx context.Context, call *ops.Call, in api.ListRoutinesInput) (api.RoutineList, error) {
	list := api.RoutineList{Routines: []api.Routine{}}
	for _, e := range s.entries(call.App.ID) {
		runs, err := s.DB.RoutineRuns(ctx, call.App.ID, e.Name, ops.Amount(in.Runs, usualRuns, keptRuns))
		if err != nil {
			return list, fmt.Errorf("list runs: %w", err)
		}
		routine := api.Routine{
			Name: e.Name, Schedule: e.Schedule, Timezone: cmp.Or(e.Timezone, "UTC"), Path: e.Path, Command: e.Command,
			NextAt: e.schedule.next(time.Now()).UTC(), Runs: []api.RoutineRun{},
		}
		for _, run := range runs {
			routine.Runs = append(routine.Runs, describe(run))
		}
		list.Routines = append(list.Routines, routine)
	}
	return list, nil
}

func describe(run store.RoutineRun) api.RoutineRun {
	return api.RoutineRun{
		Routine: run.Routine, Status: run.Status, StartedAt: run.StartedAt.Time(), EndedAt: run.EndedAt.Time(),
		HTTPStatus: run.HTTPStatus, Detail: run.Detail, By: run.By,
	}
}
