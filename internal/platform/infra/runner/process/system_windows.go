package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/ghosty/ghosty/internal/proctree"
)

// shell prefers the sh that comes with Git for Windows, since apps' commands are written for the servers they run on.
func shell(line string) *exec.Cmd {
	candidates := []string{"sh"}
	if git, err := exec.LookPath("git"); err == nil {
		candidates = append(candidates, filepath.Join(git, "..", "..", "bin", "sh.exe"))
	}
	for _, candidate := range candidates {
		if sh, err := exec.LookPath(candidate); err == nil {
			return exec.Command(sh, "-c", line)
		}
	}
	return proctree.Shell(line)
}

// systemEnv returns the variables without which Windows programs do not run.
func systemEnv(home, temp string) []string {
	env := []string{"USERPROFILE=" + home, "APPDATA=" + home, "LOCALAPPDATA=" + home, "TEMP=" + temp, "TMP=" + temp}
	for _, name := range []string{"ComSpec", "PATHEXT", "SystemDrive", "SystemRoot", "windir"} {
		env = append(env, name+"="+os.Getenv(name))
	}
	return env
}

// linkFolder makes a junction, which unlike a symbolic link needs no privilege.
func linkFolder(target, link string) error {
	if output, err := proctree.Shell(`mklink /J "` + link + `" "` + target + `"`).CombinedOutput(); err != nil {
		return fmt.Errorf("link %s: %s", link, output)
	}
	return nil
}
