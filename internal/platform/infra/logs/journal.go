package logs

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	timeLayout = "2006-01-02T15:04:05.000Z"
	// textStart is where a stored line's text begins.
	textStart = len(timeLayout) + 1
)

// journal is the files of one stream.
type journal struct {
	dir    string
	limits limits
	shared bool
	users  int // guarded by the store's lock

	mu       sync.Mutex
	loaded   bool
	segments []segment
	// latest is the time of the last line, as stored.
	latest    string
	abandoned bool
	failing   bool
}

// segment is a file that holds the stream between two offsets.
type segment struct {
	path       string
	start, end int64
}

// snapshot lists the segments as they are now. What they cover never changes, though the oldest may be deleted.
func (j *journal) snapshot() ([]segment, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	err := j.load()
	return slices.Clone(j.segments), err
}

func (j *journal) load() error {
	if j.loaded && !j.shared {
		return nil
	}
	entries, err := os.ReadDir(j.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	j.segments = nil
	for _, entry := range entries {
		start, err := strconv.ParseInt(strings.TrimSuffix(entry.Name(), ".log"), 10, 64)
		if err != nil {
			continue
		}
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue // Another server has just deleted the oldest.
		} else if err != nil {
			return err
		}
		j.segments = append(j.segments, segment{filepath.Join(j.dir, entry.Name()), start, start + info.Size()})
	}
	if len(j.segments) > 0 {
		if err := j.findEnd(&j.segments[len(j.segments)-1]); err != nil {
			return err
		}
	}
	j.loaded = true
	return nil
}

// findEnd leaves out a last line that a crash cut short. The next write replaces it.
func (j *journal) findEnd(last *segment) error {
	if j.shared {
		if err := last.measure(); err != nil {
			return err
		}
	}
	from := max(last.start, last.end-2*maxStoredLine)
	tail, err := last.read(make([]byte, last.end-from), from)
	if err != nil {
		return err
	}
	tail = tail[:bytes.LastIndexByte(tail, '\n')+1]
	last.end = from + int64(len(tail))
	if _, line := cutLastLine(tail); len(line) > textStart {
		j.latest = string(line[:len(timeLayout)])
	}
	return nil
}

// append stores lines that each end with a newline. If the disk refuses them they are lost, and the app goes on.
func (j *journal) append(lines []byte) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.abandoned {
		return
	}
	unlock, err := j.lockOutOthers()
	if err == nil {
		defer unlock()
		err = j.load()
	}
	if err == nil {
		err = j.write(j.stamp(lines))
	}
	if err != nil && !j.failing {
		slog.Error("log lines are being dropped", "folder", j.dir, "error", err)
	}
	j.failing = err != nil
}

func (j *journal) stamp(lines []byte) []byte {
	j.latest = max(j.latest, time.Now().UTC().Format(timeLayout))
	stamped := make([]byte, 0, len(lines)+textStart*bytes.Count(lines, []byte{'\n'}))
	for line := range bytes.Lines(lines) {
		stamped = append(stamped, j.latest...)
		stamped = append(stamped, ' ')
		stamped = append(stamped, line...)
	}
	return stamped
}

func (j *journal) write(stamped []byte) error {
	if err := j.makeRoom(); err != nil {
		return err
	}
	last := &j.segments[len(j.segments)-1]
	file, err := os.OpenFile(last.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.WriteAt(stamped, last.end-last.start); err != nil {
		return errors.Join(err, file.Truncate(last.end-last.start))
	}
	last.end += int64(len(stamped))
	return nil
}

// makeRoom starts a segment if there is none or the last is full.
func (j *journal) makeRoom() error {
	var end int64
	if len(j.segments) > 0 {
		last := j.segments[len(j.segments)-1]
		if last.end-last.start < j.limits.segmentSize {
			return nil
		}
		end = last.end
	}
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return err
	}
	for len(j.segments) >= j.limits.segments {
		if err := os.Remove(j.segments[0].path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		j.segments = j.segments[1:]
	}
	j.segments = append(j.segments, segment{filepath.Join(j.dir, fmt.Sprintf("%016d.log", end)), end, end})
	return nil
}

func (j *journal) abandon() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.abandoned = true
}

// read fills buffer from an offset in the stream. A segment that has been deleted reads as empty.
func (s segment) read(buffer []byte, offset int64) ([]byte, error) {
	file, err := os.Open(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	n, err := file.ReadAt(buffer, offset-s.start)
	return buffer[:n], err
}

// cutLastLine splits text that ends with a newline before its last line.
func cutLastLine(text []byte) (before, line []byte) {
	start := bytes.LastIndexByte(text[:max(len(text)-1, 0)], '\n') + 1
	return text[:start], text[start:]
}
