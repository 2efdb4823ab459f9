package browser

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

const (
	// Install, as the operator's choice, passes over the machine's own browser.
	Install = "install"
	// installWait is enough to find what was installed before, and retryAfter follows an install that failed.
	installWait, retryAfter = 5 * time.Second, 10 * time.Minute
)

// ErrInstalling means that the server will soon have a browser.
var ErrInstalling = errors.New("the server is still installing Chromium, which takes a few minutes, once")

// Installer returns an image with some Debian packages.
type Installer func(ctx context.Context, packages ...string) (*runner.Image, error)

// program is a browser on the host, or in an image.
type program struct {
	path  string
	image *runner.Image
}

// installation is one attempt to get a browser. Its results are set before done is closed.
type installation struct {
	done chan struct{}
	// waitUntil is when visits stop waiting for it, so that a long install does not slow every deploy.
	waitUntil time.Time
	image     *runner.Image
	err       error
	endedAt   time.Time
}

// finder finds the machine's browser, or installs one in the background when it is first wanted.
type finder struct {
	chosen string
	// install is nil on a runner that has no images.
	install Installer

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex
	latest *installation
}

func (f *finder) find() (program, error) {
	path, err := Find(f.chosen)
	if err == nil || f.install == nil || f.chosen != "" && f.chosen != Install {
		return program{path: path}, err
	}
	attempt := f.attempt()
	select {
	case <-attempt.done:
	case <-time.After(time.Until(attempt.waitUntil)):
	}
	select {
	case <-attempt.done:
	default:
		return program{}, ErrInstalling
	}
	if attempt.err != nil {
		return program{}, fmt.Errorf("%w, and could not install one: %w", ErrNone, attempt.err)
	}
	return program{"/usr/lib/chromium/chromium", attempt.image}, nil
}

func (f *finder) attempt() *installation {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.latest != nil && (f.latest.err == nil || time.Since(f.latest.endedAt) < retryAfter) {
		return f.latest
	}
	attempt := &installation{done: make(chan struct{}), waitUntil: time.Now().Add(installWait)}
	f.latest = attempt
	f.running.Go(func() {
		defer close(attempt.done)
		image, err := f.install(f.life, "chromium", "fonts-liberation", "fonts-noto-color-emoji")
		if err != nil && f.life.Err() == nil {
			slog.Warn("install Chromium", "error", err)
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		attempt.image, attempt.err, attempt.endedAt = image, err, time.Now()
	})
	return attempt
}
