package agents

import (
	"context"
	"fmt"
	"time"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/ops"
)

const logWait = 20 * time.Second

// logStream holds an agent's set-up and standard error. Its conversations are never logged.
func logStream(agentID string) logs.Stream { return logs.Stream{App: agentID, Name: "agent"} }

// note adds a line of the platform's own to an agent's log.
func (s *Service) note(agentID, format string, args ...any) {
	s.Logs.Note(logStream(agentID), fmt.Sprintf(format, args...))
}

func (s *Service) getLog(ctx context.Context, call *ops.Call, in api.AgentLogInput) (api.AgentLog, error) {
	agent, err := s.findOwn(ctx, call.Caller, in.Name)
	if err != nil {
		return api.AgentLog{}, err
	}
	changed := s.Logs.Changed(logStream(agent.ID))
	log, err := s.readLog(ctx, call, in)
	if err != nil || len(log.Lines) > 0 || log.Agent.State != in.WaitWhile {
		return log, err
	}
	select {
	case <-changed:
	case <-time.After(logWait):
	case <-call.Stopping:
	case <-ctx.Done():
	}
	return s.readLog(ctx, call, in)
}

// readLog reads the state first, so that the lines which led to it are never missing.
func (s *Service) readLog(ctx context.Context, call *ops.Call, in api.AgentLogInput) (log api.AgentLog, err error) {
	agent, err := s.findOwn(ctx, call.Caller, in.Name)
	if err != nil {
		return log, err
	}
	if log.Agent, err = s.describe(ctx, agent); err != nil {
		return log, err
	}
	log.LogPage, err = s.Logs.Read(ctx, logStream(agent.ID), logs.Query{Paging: in.Paging})
	return log, err
}
