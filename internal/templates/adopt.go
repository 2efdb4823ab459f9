package templates

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing/fstest"

	"github.com/natefinch/atomic"
	"github.com/tailscale/hujson"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
)

const (
	guideFile = "AGENTS.md"
	toolsFile = ".mcp.json"
	// spareGuideFile holds the guide where the code has an AGENTS.md of its own.
	spareGuideFile = "GHOSTY.md"
)

// Adopt makes an app of the code in a folder, and returns the files it wrote. It adds those that are missing,
// and Ghosty's entry to an existing .mcp.json. No other file is changed.
func Adopt(dir, appName string) (written []string, err error) {
	shared, err := renderFolders(appName, "shared")
	if err != nil {
		return nil, err
	}
	guide := guideFile
	if own, err := os.ReadFile(filepath.Join(dir, guideFile)); err == nil && !bytes.Contains(own, []byte("X-Ghosty-")) {
		guide, shared[spareGuideFile] = spareGuideFile, shared[guideFile]
		shared["CLAUDE.md"].Data = append(shared["CLAUDE.md"].Data, "@"+spareGuideFile+"\n"...)
	}
	missing := fstest.MapFS{}
	for _, name := range []string{appconfig.FileName, toolsFile, ".gitignore", guide, "CLAUDE.md"} {
		if !exists(dir, name) {
			missing[name], written = shared[name], append(written, name)
		}
	}
	if missing[toolsFile] == nil {
		changed, err := addTools(filepath.Join(dir, toolsFile))
		if err != nil {
			return nil, err
		}
		if changed {
			written = append(written, toolsFile)
		}
	}
	if err := os.CopyFS(dir, missing); err != nil {
		return nil, fmt.Errorf("add app's files: %w", err)
	}
	slices.Sort(written)
	return written, nil
}

// addTools registers ghosty in an .mcp.json, keeping its other servers, comments and line ends.
func addTools(path string) (changed bool, err error) {
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return false, fmt.Errorf("read %s: %w", toolsFile, err)
	}
	original, err := os.ReadFile(path)
	if err != nil {
		return false, fmt.Errorf("read %s: %w", toolsFile, err)
	}
	text := bytes.TrimSpace(bytes.TrimPrefix(original, []byte("\ufeff")))
	if len(text) == 0 {
		text = []byte("{}")
	}
	document, err := hujson.Parse(append(text, '\n'))
	if err == nil && document.Find("/mcpServers") == nil {
		err = addMember(&document, "mcpServers", "{}", "")
	}
	if err == nil && document.Find("/mcpServers/ghosty") != nil {
		return false, nil
	}
	if err == nil {
		err = addMember(document.Find("/mcpServers"), "ghosty", `{ "command": "ghosty", "args": ["mcp"] }`, "  ")
	}
	if err != nil {
		return false, api.Errorf(api.CodeConfigInvalid, "%s is not in the form that assistants read, so nothing was changed.", path).
			Then(`Mend it (it holds {"mcpServers": {…}}) or delete it, then try again.`)
	}
	text = document.Pack()
	if bytes.Contains(original, []byte("\r\n")) {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte("\r\n"))
	}
	if err := atomic.WriteFile(path, bytes.NewReader(text)); err != nil {
		return false, fmt.Errorf("write %s: %w", toolsFile, err)
	}
	return true, nil
}

// addMember puts a member first in an object, on a line of its own. Indent is that of the object itself.
func addMember(value *hujson.Value, name, json, indent string) error {
	object, ok := value.Value.(*hujson.Object)
	if !ok {
		return fmt.Errorf("add %s: not an object", name)
	}
	added, err := hujson.Parse([]byte(" " + json))
	if len(object.Members) == 0 && len(bytes.TrimSpace(object.AfterExtra)) == 0 {
		object.AfterExtra = []byte("\n" + indent)
	}
	key := hujson.Value{BeforeExtra: []byte("\n  " + indent), Value: hujson.String(name)}
	object.Members = slices.Insert(object.Members, 0, hujson.ObjectMember{Name: key, Value: added})
	return err
}
