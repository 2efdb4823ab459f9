package workflow

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/tailscale/hujson"
)

// registrationFile tells an assistant that is opened in an app folder how to start Ghosty's tools.
const registrationFile = ".mcp.json"

// registeredCommand returns a folder's parsed .mcp.json and the command of its ghosty entry. The latter is nil if there is none.
func registeredCommand(dir string) (file, command *hujson.Value) {
	data, err := os.ReadFile(filepath.Join(dir, registrationFile))
	if err != nil {
		return nil, nil
	}
	parsed, err := hujson.Parse(data)
	if err != nil {
		return nil, nil
	}
	return &parsed, parsed.Find("/mcpServers/ghosty/command")
}

// pointRegistrationHere makes a .mcp.json that init has just written work where ghosty is not on PATH.
func pointRegistrationHere(dir string) error {
	file, command := registeredCommand(dir)
	if command == nil || onPath() {
		return nil
	}
	command.Value = hujson.String(Program())
	if err := os.WriteFile(filepath.Join(dir, registrationFile), file.Pack(), 0o644); err != nil {
		return fmt.Errorf("register the tools: %w", err)
	}
	return nil
}

// checkRegistration returns a note if a .mcp.json from someone else's computer would not work on this one.
func checkRegistration(dir string) string {
	var program string
	if _, command := registeredCommand(dir); command == nil || json.Unmarshal(command.Pack(), &program) != nil {
		return ""
	}
	if _, err := exec.LookPath(program); err == nil {
		return ""
	}
	return fmt.Sprintf("%s starts %q, which this computer does not have. For an assistant to find Ghosty's tools here, change that command to %q.", registrationFile, program, Program())
}
