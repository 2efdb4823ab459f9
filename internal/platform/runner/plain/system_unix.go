//go:build unix

package plain

import (
	"os"
	"os/exec"

	"github.com/ghosty/ghosty/internal/process"
)

func shell(line string) *exec.Cmd { return process.Shell(line) }

func systemEnv(_, _ string) []string { return nil }

func linkFolder(target, link string) error { return os.Symlink(target, link) }
