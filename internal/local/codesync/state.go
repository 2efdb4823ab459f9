package codesync

import (
	"encoding/json"
	"fmt"

	"github.com/ghosty/ghosty/internal/local/folder"
)

const stateFile = folder.StateName + "/code.json"

// state is what a folder remembers of its app's history. Without it the folder has no base, and overwrites nothing.
type state struct {
	AppID string `json:"app_id"`
	Base  string `json:"base,omitempty"`
	// Earlier lists the bases before Base, oldest first, for a server that forgets it.
	Earlier []string `json:"earlier,omitempty"`
	// GitHasBase says that a clone's history took in Base, and from then on knows better than this file.
	GitHasBase bool `json:"git_has_base,omitempty"`
	// Sent lists the trees sent since Base. The server may have taken one without this folder hearing so.
	Sent []string `json:"sent,omitempty"`
	// Conflicts lists the paths that the last pull left for a person to settle.
	Conflicts []string `json:"conflicts,omitempty"`
	// Pulls lists the latest pulls into a person's own repository, oldest first.
	Pulls []pastPull `json:"pulls,omitempty"`
}

func (w *workdir) loadState() {
	data, err := w.root.ReadFile(stateFile)
	if err != nil || json.Unmarshal(data, &w.state) != nil || w.state.AppID != w.app.AppID {
		w.state = state{AppID: w.app.AppID}
		return
	}
	w.loadCache()
}

func (w *workdir) saveState() error {
	data, _ := json.MarshalIndent(w.state, "", "  ") // Strings always encode.
	if err := w.replace(stateFile, data); err != nil {
		return fmt.Errorf("record folder's state: %w", err)
	}
	return nil
}

func (w *workdir) replace(name string, data []byte) error {
	draft := w.tempName()
	if err := w.root.WriteFile(draft, data, 0o600); err != nil {
		return err
	}
	return w.root.Rename(draft, name)
}
