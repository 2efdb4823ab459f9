package backup

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/ghosty/ghosty/internal/platform/infra/durable"
)

// State is what a server remembers of its scheduled backups.
//
// It is a file in the data folder and not part of the store, so that no backup holds it. A server that is restored
// for a rehearsal therefore never writes to the real server's destination, or removes its backups.
type State struct {
	// Sealed holds the settings from the console, encrypted. It is nil until a destination is chosen there.
	Sealed []byte `json:"sealed_settings,omitempty"`
	// Running is set from when a backup is asked for or begun until it ends, and Retry after one that was not stored.
	Running     bool      `json:"running,omitempty"`
	Retry       bool      `json:"retry,omitempty"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	Problem     string    `json:"problem,omitempty"`
}

// ReadState returns the zero State if there is no file yet.
func ReadState(file string) (state State, err error) {
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &state)
	}
	if ignoreGone(err) != nil {
		return state, fmt.Errorf("read %s: %w", file, err)
	}
	return state, nil
}

func (s *Service) update(ctx context.Context, change func(*State)) error {
	_, unlock, err := s.Locks.Lock(ctx, "backup state")
	if err != nil {
		return err
	}
	defer unlock()
	state, err := ReadState(s.StateFile)
	if err != nil {
		return err
	}
	before, _ := json.Marshal(state) // A State always encodes.
	change(&state)
	after, _ := json.Marshal(state)
	if bytes.Equal(before, after) {
		return nil
	}
	return durable.WriteFile(s.StateFile, after, 0o600)
}
