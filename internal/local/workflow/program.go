package workflow

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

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
	// What `go run` builds is soon deleted, so quickstart leaves a copy.
	if dir, err := profile.Dir(); err == nil && strings.Contains(self, "go-build") {
		if kept, err := exec.LookPath(filepath.Join(dir, "bin", "ghosty")); err == nil {
			return kept
		}
	}
	return self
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

// Respell makes the commands in a message, written as `ghosty …`, work as pasted where ghosty is not on PATH.
func Respell(message string) string {
	return strings.ReplaceAll(message, "`ghosty ", "`"+ShellWord(Program())+" ")
}

// Explain is the failure to show for an error, with its next step spelt for this computer.
func Explain(err error) *api.Error {
	failure := *terminal.Explain(err)
	failure.Next = Respell(failure.Next)
	if failure.Diagnosis != nil {
		failure.Diagnosis = new(respellSteps(*failure.Diagnosis))
	}
	return &failure
}
