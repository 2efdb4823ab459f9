package turns

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
)

// Held names the turns that someone has now, on any server. A numbered one's name ends in a dash and its number.
func (f Folder) Held() (names []string, err error) {
	files, err := os.ReadDir(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list turns: %w", err)
	}
	for _, file := range files {
		name, _ := url.QueryUnescape(file.Name()) // lock wrote it.
		// The lock is a shared one, so that two who only look do not see each other.
		lock := f.lock(name)
		free, err := lock.TryRLock()
		lock.Close()
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, fmt.Errorf("list turns: %w", err)
		case !free:
			names = append(names, name)
		}
	}
	return names, nil
}
