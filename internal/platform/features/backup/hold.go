package backup

import (
	"context"

	"github.com/ghosty/ghosty/internal/platform/infra/locks"
	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

const runningLock = "backups under way"

// Layers keeps every layer while a backup runs, on any server. Whoever collects old releases must remove them through it.
type Layers struct {
	runner.Layers
	Locks *locks.Set
}

func (l *Layers) hold() (release func(), err error) {
	_, release, err = l.Locks.Join(runningLock)
	return release, err
}

// RemoveLayer does nothing during a backup. The layer goes at the app's next collection.
func (l *Layers) RemoveLayer(ctx context.Context, owner, layer string) error {
	if backups, _, err := l.Locks.Holders(runningLock); err != nil || backups > 0 {
		return err
	}
	return l.Layers.RemoveLayer(ctx, owner, layer)
}
