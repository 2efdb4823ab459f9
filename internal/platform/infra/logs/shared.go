package logs

import (
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// pollInterval is how late a waiting reader may learn of another server's write.
const pollInterval = 250 * time.Millisecond

func (s *Store) wakeSoon(stream Stream) {
	time.AfterFunc(pollInterval, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.wake(stream)
	})
}

// lockOutOthers keeps other servers from writing to the stream.
func (j *journal) lockOutOthers() (unlock func() error, err error) {
	if !j.shared {
		return func() error { return nil }, nil
	}
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(j.dir, "lock"))
	return lock.Close, lock.Lock()
}

// measure opens the segment to learn its size, since a network file system may answer a bare stat from its cache.
func (s *segment) measure() error {
	file, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil {
		s.end = s.start + info.Size()
	}
	return err
}
