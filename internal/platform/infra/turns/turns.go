// Package turns lets the servers that share a data folder do a thing one at a time.
package turns

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Folder holds a lock file for each thing. The empty one is for a server that is alone, and never waits.
type Folder string

// Take waits until no one else has the named turn. A server that dies gives up its turns.
func (f Folder) Take(ctx context.Context, name string) (done func(), err error) {
	if f == "" {
		return func() {}, nil
	}
	lock := f.lock(name)
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
		return nil, fmt.Errorf("wait for other servers: %w", err)
	}
	return func() { lock.Close() }, nil
}

// TakeNumber takes the lowest-numbered of the turns with this name that no one has.
func (f Folder) TakeNumber(name string) (number int, done func(), err error) {
	for ; ; number++ {
		lock := f.lock(fmt.Sprint(name, "-", number))
		if taken, err := lock.TryLock(); taken || err != nil {
			return number, func() { lock.Close() }, err
		}
	}
}

func (f Folder) lock(name string) *flock.Flock {
	return flock.New(filepath.Join(string(f), url.QueryEscape(name)))
}
