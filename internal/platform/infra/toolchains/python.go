package toolchains

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"deps.dev/util/semver"

	"github.com/ghosty/ghosty/internal/platform/infra/runner"
	"github.com/ghosty/ghosty/internal/problem"
)

// Python returns one of the server's Pythons that is in the required range, the preferred minor version if it has that.
// Either may be empty.
func (s *Set) Python(required, preferred string) (Toolchain, error) {
	wanted, err := semver.PyPI.ParseConstraint(cmp.Or(required, ">=3"))
	if err != nil {
		return Toolchain{}, &Unavailable{Problem: problem.Problem{Cause: fmt.Sprintf("%q is not a range of Python versions.", required), Next: `Write requires-python as in ">=3.11".`}}
	}
	programs := []string{"python3", "python"}
	for minor := 20; minor >= 8; minor-- {
		programs = append(programs, fmt.Sprint("python3.", minor))
	}
	// The app's text only ever chooses among our own names.
	if slices.Contains(programs, "python"+preferred) && preferred != "" {
		programs = slices.Insert(programs, 0, "python"+preferred)
	}

	var have []string
	for _, program := range programs {
		python, err := s.onHost(program, askPython)
		if err == nil && wanted.Match(python.Version) {
			return python, nil
		}
		if err == nil && !slices.Contains(have, python.Version) {
			have = append(have, python.Version)
		}
	}
	if len(have) == 0 {
		_, err := s.onHost("python3", askPython)
		return Toolchain{}, lacking("Python", err, "Python 3 with its venv module (python3-venv on Debian and Ubuntu)")
	}
	return Toolchain{}, &Unavailable{Problem: *problem.Errorf("The app asks for Python %s, and the server has %s.", required, strings.Join(have, " and ")).
		Then("Widen requires-python in pyproject.toml to include it, or ask the server's administrator to install the version you need.")}
}

// describePython fails where Debian's Python lacks the part that gives a virtual environment its pip.
const describePython = `import ensurepip, os, platform, sys
print(platform.python_version())
print(os.path.realpath(sys.base_prefix))
print(os.path.realpath(getattr(sys, "_base_executable", sys.executable)))`

func askPython(program string) (Toolchain, string, error) {
	lines, err := output(program, "-I", "-c", describePython)
	if err != nil {
		return Toolchain{}, "", err
	}
	if len(lines) != 3 {
		return Toolchain{}, "", fmt.Errorf("read %s's description: %d lines", program, len(lines))
	}
	executable := lines[2]
	return Toolchain{
		Version: lines[0],
		Tool:    runner.Tool{Root: lines[1], Bin: filepath.Dir(executable)},
		// Several versions may share one folder, so its name alone does not choose this one.
		Env: append(pipSettings(executable), "GHOSTY_PYTHON="+executable),

		Interpreters: []runner.Interpreter{{Language: "Python", Version: lines[0], Program: executable}},
	}, executable, nil
}

// pipSettings returns the server's package indexes, from pip's config files and then from the environment.
func pipSettings(python string) []string {
	keys := []string{"index-url", "extra-index-url", "trusted-host", "proxy"}
	lines, _ := output(python, "-I", "-m", "pip", "config", "list") // A Python without pip has no config for it.
	var env, names []string
	for _, key := range keys {
		name := "PIP_" + strings.ToUpper(strings.ReplaceAll(key, "-", "_"))
		names = append(names, name)
		for _, line := range lines {
			if before, value, found := strings.Cut(line, "="); found && (before == "global."+key || before == "install."+key) {
				env = append(env, name+"="+strings.ReplaceAll(strings.Trim(value, `'"`), `\n`, " "))
			}
		}
	}
	return append(env, inherited(names...)...)
}
