package buildplan

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/problem"
)

const (
	// maxText is the most that is read of any one file.
	maxText = 16 << 20
	// workFolder holds what a build adds for its own use. No source has it, and no static site serves it.
	workFolder = ".ghosty"
)

// app is the folder being planned.
type app struct {
	files  *budgeted
	config appconfig.Config
	// start and migrate are the commands that the config or a Procfile names.
	start, migrate declared
	// otherProcesses has the Procfile's other lines by name, apart from those that oneOffs names.
	otherProcesses map[string]string
	oneOffs        []string
	background     []background
	// noWeb is set once start only stands in for a web process that the app does not have.
	noWeb bool
	// packages and dependencyNames grow as manifests are read.
	packages        []*nodePackage
	dependencyNames map[string]bool
	// sources and read keep what searches of the code have found.
	sources []string
	read    map[string][]string
	// err is the first failure to read a file that exists.
	err error
}

func newApp(source fs.FS, config appconfig.Config) *app {
	return &app{files: &budgeted{files: source}, config: config, dependencyNames: map[string]bool{}, read: map[string][]string{}}
}

// declared is a command that the app's author wrote, and where.
type declared struct{ command, from string }

func (a *app) has(name string) bool {
	info, err := fs.Stat(a.files, name)
	return err == nil && info.Mode().IsRegular()
}

func (a *app) hasFolder(name string) bool {
	info, err := fs.Stat(a.files, name)
	return err == nil && info.IsDir()
}

// first returns the first of these files that exists, or "".
func (a *app) first(names ...string) string {
	if i := slices.IndexFunc(names, a.has); i >= 0 {
		return names[i]
	}
	return ""
}

// text returns a file as UTF-8, or "" if there is no such file.
func (a *app) text(name string) string {
	if !a.has(name) {
		return ""
	}
	text, err := readText(a.files, name)
	if err != nil && a.err == nil {
		a.err = err
	}
	return text
}

func readText(files *budgeted, name string) (string, error) {
	file, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxText+1))
	if err != nil {
		return "", fmt.Errorf("read %s: %w", name, err)
	}
	if len(data) > maxText {
		return "", &problem.Problem{Cause: fmt.Sprintf("%s is larger than %d MiB.", name, maxText>>20), Next: "Move the data in it to a file of its own.", File: name}
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(data), err
}

// lines returns a file's lines, trimmed, without the blank ones and the # comments.
func (a *app) lines(name string) []string {
	var lines []string
	for line := range strings.FieldsFuncSeq(a.text(name), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

// glob lists the files that match the patterns, leaving out installed packages and hidden folders.
func (a *app) glob(patterns ...string) []string {
	var names []string
	for _, pattern := range patterns {
		matches, _ := fs.Glob(a.files, pattern)
		for _, name := range matches {
			if !strings.Contains(name, "node_modules/") && !strings.Contains("/"+name, "/.") && a.has(name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// inputs lists those of the names that are files, and the files below those that are folders.
func (a *app) inputs(names ...string) []Input {
	var inputs []Input
	for _, name := range names {
		fs.WalkDir(a.files, path.Clean(name), func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case entry.IsDir() && entry.Name() == "node_modules":
				return fs.SkipDir
			case !entry.IsDir() && a.files.reserve(name) == nil:
				inputs = append(inputs, Input{Path: name})
			}
			return nil
		})
	}
	return inputs
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
