package workflow

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/natefinch/atomic"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/local/profile"
	"github.com/ghosty/ghosty/internal/terminal"
)

// Program returns what starts ghosty on this computer from now on: its name if that is on PATH, else a path.
func Program() string {
	if onPath() {
		return "ghosty"
	}
	self, err := os.Executable()
	if err != nil {
		return "ghosty"
	}
	if kept, err := keptProgram(); err == nil && builtByGoRun(self) {
		if _, err := os.Stat(kept); err == nil {
			return kept
		}
	}
	return self
}

// KeepProgram copies a program that `go run` built, and will delete, to where Program looks for it.
func KeepProgram() error {
	self, err := os.Executable()
	if err != nil || !builtByGoRun(self) {
		return err
	}
	kept, err := keptProgram()
	if err != nil {
		return err
	}
	program, err := os.Open(self)
	if err != nil {
		return err
	}
	defer program.Close()
	if err := os.MkdirAll(filepath.Dir(kept), 0o700); err != nil {
		return err
	}
	if err := atomic.WriteFile(kept, program); err != nil {
		return err
	}
	return os.Chmod(kept, 0o755)
}

func builtByGoRun(program string) bool { return strings.Contains(program, "go-build") }

func keptProgram() (string, error) {
	dir, err := profile.Dir()
	if runtime.GOOS == "windows" {
		return filepath.Join(dir, "bin", "ghosty.exe"), err
	}
	return filepath.Join(dir, "bin", "ghosty"), err
}

// notesOffPath says how to give an assistant the tools in a new app folder, where ghosty is not on PATH.
// The folder's .mcp.json goes to every collaborator, so it never holds a path of this computer.
func notesOffPath() []string {
	if onPath() {
		return nil
	}
	return []string{"The folder's .mcp.json starts ghosty from PATH, which does not have it here. Until it does, " +
		"give Claude Code the tools by running this in the folder: `claude mcp add ghosty -- " + ShellWord(Program()) + " mcp`"}
}

var onPath = sync.OnceValue(func() bool {
	_, err := exec.LookPath("ghosty")
	return err == nil
})

// ShellWord quotes a path, if it needs it, for a command that a person will paste.
func ShellWord(path string) string {
	switch {
	case !strings.ContainsAny(path, " \t\"'$&()<>;|`*?#!"):
		return path
	case runtime.GOOS == "windows":
		return `"` + path + `"`
	default:
		return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
}

// WithProgramPath makes the commands in a message, written as `ghosty …`, work as pasted where ghosty is not on PATH.
func WithProgramPath(message string) string {
	return strings.ReplaceAll(message, "`ghosty ", "`"+ShellWord(Program())+" ")
}

// Explain is the failure to show for an error, with its next step spelt for this computer.
func Explain(err error) *api.Error {
	failure := *terminal.Explain(err)
	failure.Next = WithProgramPath(failure.Next)
	if failure.Diagnosis != nil {
		failure.Diagnosis = new(stepsWithProgramPath(*failure.Diagnosis))
	}
	return &failure
}
