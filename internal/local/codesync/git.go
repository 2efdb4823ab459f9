package codesync

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/ghosty/ghosty/internal/gitignore"
)

// git is the git program, which may be missing, and what it would make of a folder.
type git struct {
	program string
	dir     string
	// top is the top of the repository that dir is in, if any. The next two are its .git folder, which a linked worktree has in two parts.
	top, gitDir, commonDir string
	// config has keys in lower case.
	config map[string]string
	// env is added to the environment of every run.
	env []string
}

func findGit(ctx context.Context, dir string) git {
	g := git{dir: dir, config: map[string]string{}}
	for top := dir; ; top = filepath.Dir(top) {
		if g.gitDir, g.commonDir = gitDirsOf(top); g.gitDir != "" {
			g.top = top
			break
		}
		if top == filepath.Dir(top) {
			break
		}
	}
	if program, err := exec.LookPath("git"); err == nil && isRealGit(program) {
		g.program = program
		if listing, err := g.run(ctx, nil, "config", "-z", "--list"); err == nil {
			for _, entry := range splitAtNUL(listing) {
				key, value, _ := strings.Cut(entry, "\n")
				g.config[key] = value
			}
			return g
		}
		g.program = ""
	}
	g.readConfigFiles()
	return g
}

func (g git) installed() bool { return g.program != "" }

// gitDirsOf returns empty paths unless top is the top of a repository.
func gitDirsOf(top string) (gitDir, commonDir string) {
	gitDir = filepath.Join(top, ".git")
	if _, err := os.Stat(gitDir); err != nil {
		return "", ""
	}
	gitDir = followPointer(gitDir, gitDir)
	return gitDir, followPointer(filepath.Join(gitDir, "commondir"), gitDir)
}

// followPointer reads a file that holds a path.
func followPointer(file, otherwise string) string {
	text, err := os.ReadFile(file)
	if err != nil {
		return otherwise
	}
	path := strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:"))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

// readConfigFiles finds the settings of someone whose git is inside an editor or a desktop program, and not on PATH.
func (g git) readConfigFiles() {
	files := []string{userGitFile("config"), expandHome("~/.gitconfig")}
	if g.top != "" {
		files = append(files, filepath.Join(g.commonDir, "config"), filepath.Join(g.gitDir, "config.worktree"))
	}
	for _, file := range files {
		for _, option := range readSettings(file).Section("core").Options {
			g.config["core."+strings.ToLower(option.Key)] = option.Value
		}
	}
}

// readSettings reads a file in git's format for settings, which may be missing. What comes before a mistake still counts.
func readSettings(file string) *config.Config {
	text, _ := os.ReadFile(file)
	parsed := config.New()
	config.NewDecoder(bytes.NewReader(gitignore.WithoutBOM(text))).Decode(parsed)
	return parsed
}

// userGitFile is a file in the person's own git settings folder.
func userGitFile(name string) string {
	if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" {
		return filepath.Join(dir, "git", name)
	}
	return expandHome("~/.config/git/" + name)
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	return path
}

// userFile returns the file that a setting names, or else its usual place.
func (g git) userFile(key, name string) string {
	path := expandHome(g.config[key])
	switch {
	case path == "":
		return userGitFile(name)
	case filepath.IsAbs(path):
		return path
	default:
		return filepath.Join(g.top, path)
	}
}

// flag reads a setting that is on or off.
func (g git) flag(key string, otherwise bool) bool {
	value, set := g.config[key]
	if !set {
		return otherwise
	}
	return !slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value))
}

// with returns a git that runs with more variables.
func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, g.program, args...)
	cmd.Dir = g.dir
	cmd.WaitDelay = time.Second
	// Inside a git hook these point at the hook's repository, which need not be this one.
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}, name)
	})
	cmd.Env = slices.Concat(inherited, []string{"GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1"}, g.env)
	return cmd
}

// run returns git's output as it is. Input may be nil.
func (g git) run(ctx context.Context, input io.Reader, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := g.command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, &stdout, &stderr
	if err := cmd.Run(); err != nil {
		if said, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n"); said != "" {
			return "", fmt.Errorf("git: %s", said)
		}
		return "", fmt.Errorf("run git: %w", err)
	}
	return stdout.String(), nil
}

// output returns git's answer of one line.
func (g git) output(ctx context.Context, args ...string) (string, error) {
	answer, err := g.run(ctx, nil, args...)
	return strings.TrimSpace(answer), err
}

// commit returns the id that a name stands for, or "" if it stands for no commit.
func (g git) commit(ctx context.Context, name string) string {
	id, _ := g.output(ctx, "rev-parse", "--quiet", "--verify", name+"^{commit}")
	return id
}

// splitAtNUL splits the output of a command that was given -z.
func splitAtNUL(listing string) []string {
	return strings.FieldsFunc(listing, func(r rune) bool { return r == 0 })
}

// pathsIn lists what some commits add or change, and for a merge what it has that neither side had.
// The arguments name the commits as for rev-list.
func (g git) pathsIn(ctx context.Context, revisions ...string) ([]string, error) {
	commits, err := g.run(ctx, nil, append([]string{"rev-list"}, revisions...)...)
	if err != nil {
		return nil, err
	}
	listing, err := g.run(ctx, strings.NewReader(commits),
		"diff-tree", "--stdin", "--no-commit-id", "--root", "-r", "-c", "-z", "--name-only", "--no-renames", "--diff-filter=d")
	return splitAtNUL(listing), err
}
