package serving

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/ghosty/ghosty/internal/platform/infra/logs"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// maxHeld bounds what is kept of a starting version's output for the app's log.
const maxHeld = 256 << 10

// output takes what a process prints, redacted. A new version prints to its deploy's log, and only if it goes live
// to the app's as well, so that the app's log never shows the crash of a version that did not serve.
type output struct {
	io.WriteCloser

	mu        sync.Mutex
	appLog    io.WriteCloser
	deployLog io.Writer
	held      []byte
}

func (s *Sites) newOutput(ctx context.Context, version Version, deployLog io.Writer) (*output, error) {
	// The version's own secrets may have been changed in the store since it was given them.
	redactor, err := s.Secrets.RedactorWith(ctx, version.Deploy.AppID, version.Secrets)
	if err != nil {
		return nil, err
	}
	o := &output{appLog: s.Logs.Writer(logs.Output(version.Deploy.AppID, version.Deploy.Preview)), deployLog: deployLog}
	o.WriteCloser = redactor.Writer(redacted{o})
	return o, nil
}

// redacted is the output's far side of the redactor.
type redacted struct{ *output }

func (o redacted) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.deployLog == nil {
		return o.appLog.Write(p)
	}
	o.held = append(o.held, p[:min(len(p), maxHeld-len(o.held))]...)
	return o.deployLog.Write(p)
}

// promote turns to the app's log. A static site has no output.
func (o *output) promote() {
	if o == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.appLog.Write(o.held)
	o.deployLog, o.held = nil, nil
}

func (o *output) close() {
	o.Close()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.appLog.Close()
}

// Note adds a line of the platform's own to an app's log.
func (s *Sites) Note(key store.EnvironmentKey, text string) {
	log := s.Logs.Writer(logs.Output(key.AppID, key.Preview))
	defer log.Close()
	fmt.Fprintln(log, logs.NoteMark+text)
}
