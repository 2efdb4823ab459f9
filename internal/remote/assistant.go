package remote

import (
	"os"
	"strings"
)

// assistants lists the coding assistants that Ghosty knows by name.
var assistants = []struct {
	name string
	// client is part of the name it gives to an MCP server.
	client string
	// variables are set in the commands it runs.
	variables []string
}{
	{"Claude Code", "claude-code", []string{"CLAUDECODE"}},
	{"Codex", "codex", []string{"CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"}},
	{"Cursor", "cursor", []string{"CURSOR_AGENT"}},
	{"Gemini CLI", "gemini-cli", []string{"GEMINI_CLI"}},
}

// RunningAssistant names the assistant that started this command, or "" for a person at a terminal.
func RunningAssistant() string {
	for _, assistant := range assistants {
		for _, variable := range assistant.variables {
			if os.Getenv(variable) != "" {
				return assistant.name
			}
		}
	}
	return ""
}

// AssistantCalled returns the usual name of the assistant that an MCP client says it is.
func AssistantCalled(client string) string {
	for _, assistant := range assistants {
		if strings.Contains(strings.ToLower(client), assistant.client) {
			return assistant.name
		}
	}
	return client
}
