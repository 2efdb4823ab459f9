package toolchains

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
)

// goSettings are those that say where modules and newer toolchains come from.
var goSettings = []string{"GOPROXY", "GOSUMDB", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOTOOLCHAIN"}

// Go returns the server's Go. If an app's go.mod asks for a newer one, Go fetches it, as far as GOTOOLCHAIN allows.
func (s *Set) Go() (Toolchain, error) {
	toolchain, err := s.onHost("go", askGo)
	if err != nil {
		return Toolchain{}, lacking("Go", err, "Go")
	}
	return toolchain, nil
}

func askGo(program string) (Toolchain, string, error) {
	lines, err := output(program, slices.Concat([]string{"env", "GOROOT", "GOVERSION"}, goSettings)...)
	if err != nil {
		return Toolchain{}, "", err
	}
	if len(lines) != 2+len(goSettings) {
		return Toolchain{}, "", fmt.Errorf("read go env: %d lines", len(lines))
	}
	root, err := filepath.EvalSymlinks(lines[0])
	if err != nil {
		return Toolchain{}, "", err
	}
	toolchain := Toolchain{Version: strings.TrimPrefix(lines[1], "go"), Tool: runner.Tool{Root: root, Bin: filepath.Join(root, "bin")}}
	for i, name := range goSettings {
		if value := lines[2+i]; value != "" {
			toolchain.Env = append(toolchain.Env, name+"="+value)
		}
	}
	return toolchain, filepath.Join(root, "VERSION"), nil
}
