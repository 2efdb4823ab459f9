package serving

import "context"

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
