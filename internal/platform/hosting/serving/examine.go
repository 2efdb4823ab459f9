package serving

import (
	"context"

	"github.com/ghosty/ghosty/api"
)

// Examination is what a running app shows of itself.
type Examination struct {
	Healthy bool
	// Status is its answer to the health check, or 0 if it gave none.
	Status int
	// Refused lists its latest outbound connections that the policy blocked.
	Refused []string
}

// Examine runs the app's health check, waking it if it sleeps. It fails if the app is not awake before the context ends.
func (s *Site) Examine(ctx context.Context) (Examination, error) {
	instance, err := s.acquire(ctx)
	if err != nil {
		return Examination{}, err
	}
	defer s.release(instance)
	if instance.process == nil {
		return Examination{Healthy: true}, nil
	}
	// The check has its own time limit, whatever waking took.
	answer := instance.probe(context.WithoutCancel(ctx), instance.port)
	return Examination{Healthy: answer.healthy, Status: answer.status, Refused: instance.process.Refused()}, nil
}

// Healthy wakes the app if it sleeps, and reports whether it passes its health check.
func (s *Site) Healthy(ctx context.Context) bool {
	if s.State().Status == api.AppFailing {
		return false
	}
	examination, _ := s.Examine(ctx)
	return examination.Healthy
}
