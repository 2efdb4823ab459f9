// Package logs keeps what apps and their builds print, bounded on disk.
//
// A stream is a folder of segment files, each named for the offset in the stream at which it starts. A segment
// holds whole lines: a time of fixed width, a space and the text. Times never decrease, so a time is found by
// bisection, and a cursor is an offset. The oldest segment is deleted when there are too many.
package logs

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/ghosty/ghosty/internal/redact"
)

// Stream names one log of an app.
type Stream struct{ App, Name string }

const deployPrefix = "deploy-"

// Deploy is the log of one deploy's build and start.
func Deploy(appID, deployID string) Stream { return Stream{appID, deployPrefix + deployID} }

// Output is what an app prints while it runs: its live version, or a preview if one is named.
func Output(appID, preview string) Stream {
	if preview == "" {
		return Stream{appID, "live"}
	}
	return Stream{appID, "preview-" + preview}
}

func (s Stream) showsTimes() bool { return !strings.HasPrefix(s.Name, deployPrefix) }

// Redactors hide an app's secrets in what is read, since a value may have been printed before it was stored. Nil hides nothing.
type Redactors func(ctx context.Context, appID string) (*redact.Redactor, error)

// Store holds every stream. It keeps no file open between calls.
type Store struct {
	redactors Redactors
	dir       string
	limits    limits
	shared    bool

	mu sync.Mutex
	// open holds the streams that have a writer or a reader now.
	open    map[Stream]*journal
	changes map[Stream]chan struct{}
}

// limits bound one stream.
type limits struct {
	segmentSize int64
	segments    int
}

// maxAwaited bounds the streams that Changed remembers, since some are never written again.
const maxAwaited = 4096

// Open returns the store in a folder, making it if needed. If other servers read and write the folder too,
// it is shared, and the store trusts nothing that it remembers of a stream's files.
func Open(dir string, shared bool, redactors Redactors) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make log folder: %w", err)
	}
	return &Store{
		dir: dir, shared: shared, redactors: redactors, limits: limits{segmentSize: 8 << 20, segments: 20},
		open: map[Stream]*journal{}, changes: map[Stream]chan struct{}{},
	}, nil
}

// Changed returns a channel that is closed at the stream's next write, and rarely without one.
// Take it before reading, so that no write falls between the two.
func (s *Store) Changed(stream Stream) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changes[stream] == nil {
		if len(s.changes) >= maxAwaited {
			for awaited := range s.changes {
				s.wake(awaited)
			}
		}
		s.changes[stream] = make(chan struct{})
		if s.shared {
			s.wakeSoon(stream)
		}
	}
	return s.changes[stream]
}

// wake needs the lock.
func (s *Store) wake(stream Stream) {
	if changed := s.changes[stream]; changed != nil {
		close(changed)
		delete(s.changes, stream)
	}
}

// Remove deletes a stream. What its open writers write afterwards is dropped.
func (s *Store) Remove(stream Stream) error {
	return s.remove(s.path(stream), func(other Stream) bool { return other == stream })
}

// RemoveApp deletes all of an app's streams.
func (s *Store) RemoveApp(appID string) error {
	return s.remove(s.appPath(appID), func(other Stream) bool { return other.App == appID })
}

func (s *Store) remove(path string, inside func(Stream) bool) error {
	s.mu.Lock()
	for stream, j := range s.open {
		if inside(stream) {
			j.abandon()
			delete(s.open, stream)
		}
	}
	s.mu.Unlock()
	if err := os.RemoveAll(path); err != nil {
		return fmt.Errorf("remove log: %w", err)
	}
	return nil
}

// acquire returns a stream's one journal. Give it back with release.
func (s *Store) acquire(stream Stream) *journal {
	s.mu.Lock()
	defer s.mu.Unlock()
	j := s.open[stream]
	if j == nil {
		j = &journal{dir: s.path(stream), limits: s.limits, shared: s.shared}
		s.open[stream] = j
	}
	j.users++
	return j
}

func (s *Store) release(stream Stream, j *journal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if j.users--; j.users == 0 && s.open[stream] == j {
		delete(s.open, stream)
	}
}

func (s *Store) appPath(appID string) string { return filepath.Join(s.dir, folderName(appID)) }

func (s *Store) path(stream Stream) string {
	return filepath.Join(s.appPath(stream.App), folderName(stream.Name))
}

// folderName turns any name, even an empty one or "..", into one path element.
func folderName(name string) string { return url.QueryEscape(name) + ".d" }
