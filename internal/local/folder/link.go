package folder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"github.com/ghosty/ghosty/api"
)

const linkName = "link.json"

// Link ties a folder to one app on one server. The ids decide; the names are for messages.
type Link struct {
	Server      string `json:"server"`
	Workspace   string `json:"workspace"`
	WorkspaceID string `json:"workspace_id"`
	App         string `json:"app"`
	AppID       string `json:"app_id"`
}

// LinkTo is the link to an app on a server.
func LinkTo(server string, app api.AppState) Link {
	return Link{Server: server, Workspace: app.Workspace, WorkspaceID: app.WorkspaceID, App: app.App, AppID: app.AppID}
}

// Link returns the folder's link, or nil if it has none yet.
func (f Folder) Link() (*Link, error) {
	path := filepath.Join(f.Dir, StateName, linkName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read folder's link: %w", err)
	}
	var link Link
	if json.Unmarshal(data, &link) != nil || link.Server == "" || link.WorkspaceID == "" || link.AppID == "" {
		return nil, api.Errorf(api.CodeConfigInvalid, "%s, which ties this folder to its app, is damaged.", path).
			Then("Delete that file, then run `ghosty provision` to tie the folder again.")
	}
	return &link, nil
}

// SetLink ties the folder to an app.
func (f Folder) SetLink(link Link) error {
	dir, err := f.StateDir()
	if err == nil {
		data, _ := json.MarshalIndent(link, "", "  ") // Strings always encode.
		err = atomic.WriteFile(filepath.Join(dir, linkName), bytes.NewReader(append(data, '\n')))
	}
	if err != nil {
		return fmt.Errorf("write folder's link: %w", err)
	}
	return nil
}
