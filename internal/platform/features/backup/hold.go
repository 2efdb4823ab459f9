package backup

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// Layers keeps every layer while a backup runs, on any server of the data folder.
// Whoever collects old releases must remove them through it.
type Layers struct {
	runner.Layers
	// LockFile is in the data folder. Each running backup has a shared lock on it, which a server that dies gives up.
	LockFile string

	// asking keeps one removal from taking another's question for a backup.
	asking sync.Mutex
}

func (l *Layers) hold(ctx context.Context) (release func(), err error) {
	lock := flock.New(l.LockFile)
	if _, err := lock.TryRLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("keep releases for the backup: %w", err)
	}
	return func() { lock.Close() }, nil
}

// held makes no file, so that a full disk can still be cleared.
func (l *Layers) held() bool {
	l.asking.Lock()
	defer l.asking.Unlock()
	lock := flock.New(l.LockFile, flock.SetFlag(os.O_RDWR))
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}

// RemoveLayer does nothing during a backup. The layer goes at the app's next collection.
func (l *Layers) RemoveLayer(ctx context.Context, owner, layer string) error {
	if l.held() {
		return nil
	}
	return l.Layers.RemoveLayer(ctx, owner, layer)
}
