package rules

import (
	"io"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ghosty/ghosty/api"
)

const (
	// A file is read up to maxFile, and a search reads at most maxSearched files.
	maxFile     = 128 << 10
	maxSearched = 400

	sourceFile pattern = `\.([cm]?[jt]sx?|vue|svelte|astro|py|go|prisma)$`
	library    pattern = `(^|/)(node_modules|vendor|site-packages)/`
	notTheApp  pattern = library + `|(^|/)(tests?|__tests__)/|_test\.go$|\.(test|spec|min|d)\.\w+$`
)

// Code is the files of a commit. Every file that a diagnosis names is found through it, so each one exists.
type Code struct {
	content fs.FS
	paths   []string
	read    map[string][]string
}

// NewCode takes the commit's content and the sorted paths of its files.
func NewCode(content fs.FS, paths []string) Code {
	return Code{content: content, paths: paths, read: map[string][]string{}}
}

func (c Code) has(file string) bool {
	_, found := slices.BinarySearch(c.paths, file)
	return found
}

// first returns the first of some files that exists, or "".
func (c Code) first(files ...string) string {
	if i := slices.IndexFunc(files, c.has); i >= 0 {
		return files[i]
	}
	return ""
}

// lines returns none for a file that cannot be read: a diagnosis does without it.
func (c Code) lines(file string) []string {
	if lines, known := c.read[file]; known || !c.has(file) {
		return lines
	}
	var text []byte
	if opened, err := c.content.Open(file); err == nil {
		text, _ = io.ReadAll(io.LimitReader(opened, maxFile))
		opened.Close()
	}
	c.read[file] = strings.Split(string(text), "\n")
	return c.read[file]
}

// line returns a line by its number, or "".
func (c Code) line(file string, number int) string {
	if lines := c.lines(file); number > 0 && number <= len(lines) {
		return lines[number-1]
	}
	return ""
}

// find points at the first of some texts that a file holds. The evidence quotes that text alone, since the rest of
// its line could hold a key. It is empty if the file has none of them.
func (c Code) find(file string, texts ...string) api.Evidence {
	for _, text := range texts {
		if i := slices.IndexFunc(c.lines(file), func(line string) bool { return strings.Contains(line, text) }); i >= 0 {
			return api.Evidence{File: file, Line: i + 1, Text: text}
		}
	}
	return api.Evidence{}
}

// sources yields the app's own program files.
func (c Code) sources() iter.Seq[string] {
	return func(yield func(string) bool) {
		searched := 0
		for _, file := range c.paths {
			if !sourceFile.matches(file) || notTheApp.matches(file) {
				continue
			}
			if searched++; searched > maxSearched || !yield(file) {
				return
			}
		}
	}
}

// search is find, in all the sources.
func (c Code) search(texts ...string) api.Evidence {
	for file := range c.sources() {
		if evidence := c.find(file, texts...); evidence.File != "" {
			return evidence
		}
	}
	return api.Evidence{}
}

// location is how stack traces and compilers write a file and a line.
const location pattern = `File "([^"]+)", line (\d+)|((?:[A-Z]:)?[\pL\pN_@$+~./\\\[\]-]+(?:/\([\w-]+\)/[\pL\pN_@$+~./\[\]-]+)*\.[a-z]{2,6})(?::| ?\()(\d+)`

// locate returns the first place in the app's files that a line of output names.
func (c Code) locate(output string) (file string, line int) {
	for _, match := range location.captureAll(output) {
		if file := c.resolve(match[0]); file != "" && !library.matches(file) {
			line, _ = strconv.Atoi(match[1])
			return file, line
		}
		// Compiled TypeScript has its source's name, but not its lines.
		if built := pattern(`/app/(?:dist|build|out)/(?:src/)?(.+)\.js$`).capture(match[0]); built != nil && !notTheApp.matches(match[0]) {
			if file := c.first("src/"+built[0]+".ts", built[0]+".ts"); file != "" {
				return file, 0
			}
		}
	}
	return "", 0
}

// resolve returns the file of the commit that a program means by a path, or "".
func (c Code) resolve(printed string) string {
	name := inCodeFolder(printed)
	if strings.HasSuffix(name, ".go") {
		// A Go program names its own files by their module, and those of the standard library by a bare path.
		name = strings.TrimPrefix(strings.TrimPrefix(name, c.goModule()+"/"), "command-line-arguments/")
		return c.first(name)
	}
	if c.has(name) {
		return name
	}
	if name == "" || strings.HasPrefix(printed, "/") || !strings.Contains(name, "/") {
		return ""
	}
	// A build that runs in a subfolder prints paths from there.
	below := slices.DeleteFunc(slices.Clone(c.paths), func(file string) bool { return !strings.HasSuffix(file, "/"+name) })
	if len(below) != 1 {
		return ""
	}
	return below[0]
}

// inCodeFolder returns a printed path from the top of the app's folder, or "" if it lies elsewhere.
// Every runner calls that folder app.
func inCodeFolder(printed string) string {
	name := strings.ReplaceAll(strings.TrimPrefix(printed, "file://"), `\`, "/")
	if pattern(`^([A-Z]:)?/`).matches(name) {
		var inside bool
		if _, name, inside = strings.Cut(name, "/app/"); !inside {
			return ""
		}
	}
	return path.Clean(name)
}

func (c Code) goModule() string {
	for _, line := range c.lines("go.mod") {
		if module := pattern(`^module\s+"?([^\s"]+)`).capture(line); module != nil {
			return module[0]
		}
	}
	return ""
}
