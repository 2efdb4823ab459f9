package buildplan

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/problem"
)

// nodePackage is a folder with a package.json, or the app's own folder without one.
type nodePackage struct {
	*app `json:"-"`
	dir  string
	// fields is the whole file. It is nil when there is none.
	fields map[string]json.RawMessage
	// added holds the dependencies that the plan needs, and the package lacks or has in a version that cannot work.
	added map[string]string

	Name, Version, Main, PackageManager                 string
	Scripts                                             map[string]string
	Dependencies, DevDependencies, OptionalDependencies map[string]string
	Engines                                             engines
}

// engines is the "engines" field. Very old packages have a list there, which counts for nothing.
type engines map[string]string

func (e *engines) UnmarshalJSON(data []byte) error {
	json.Unmarshal(data, (*map[string]string)(e))
	return nil
}

func (a *app) readPackage(dir string) (*nodePackage, error) {
	p := &nodePackage{app: a, dir: dir, added: map[string]string{}}
	file := p.path("package.json")
	if !a.has(file) {
		return p, nil
	}
	text := a.text(file)
	err := json.Unmarshal([]byte(text), &p.fields)
	if err == nil {
		err = json.Unmarshal([]byte(text), p)
	}
	if err == nil && !slices.ContainsFunc(a.packages, func(known *nodePackage) bool { return known.dir == dir }) {
		a.packages = append(a.packages, p)
		for name := range p.dependencies() {
			a.dependencyNames[name] = true
		}
	}
	lineAt := func(offset int64) int { return 1 + strings.Count(text[:max(0, offset-1)], "\n") }
	var mistake *problem.Problem
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		mistake = &problem.Problem{File: file, Line: lineAt(syntax.Offset), Next: "Correct it. This file allows no comments, and no comma before a closing bracket."}
		mistake.Cause = fmt.Sprintf("%s is not valid JSON, at line %d: %v.", file, mistake.Line, err)
	} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		mistake = &problem.Problem{File: file, Line: lineAt(wrong.Offset), Next: "Write versions and commands as text in double quotes, and scripts and dependencies inside { and }."}
		mistake.Cause = fmt.Sprintf("%s has a value of the wrong kind (%s) at line %d.", file, wrong.Value, mistake.Line)
	} else {
		return p, err
	}
	return nil, mistake
}

// path turns a name inside the package into one inside the app.
func (p *nodePackage) path(name string) string { return path.Join(p.dir, name) }

// find returns the first of these files that the package has, or "".
func (p *nodePackage) find(names ...string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return p.has(p.path(name)) }); i >= 0 {
		return names[i]
	}
	return ""
}

// dependencies returns every direct dependency's version, by name.
func (p *nodePackage) dependencies() map[string]string {
	all := maps.Clone(p.added)
	for _, kind := range []map[string]string{p.OptionalDependencies, p.DevDependencies, p.Dependencies} {
		maps.Copy(all, kind)
	}
	return all
}

// uses returns the first of these packages that is a direct dependency, or "".
func (p *nodePackage) uses(names ...string) string {
	for _, name := range names {
		_, run := p.Dependencies[name]
		_, dev := p.DevDependencies[name]
		if run || dev {
			return name
		}
	}
	return ""
}

// require adds a dependency to the install, unless the package has it.
func (p *nodePackage) require(name, version string) {
	if p.uses(name) == "" {
		p.added[name] = version
	}
}

// settings returns the code of a tool's config file, such as vite.config, without its comment lines.
func (p *nodePackage) settings(name string) string {
	file := p.find(name+".ts", name+".js", name+".mjs", name+".mts", name+".cjs")
	if file == "" {
		return ""
	}
	isComment := func(line string) bool { return strings.HasPrefix(line, "//") || strings.HasPrefix(line, "*") }
	return strings.Join(slices.DeleteFunc(p.lines(p.path(file)), isComment), "\n")
}

// setting reads `key: value` from a config file's code, which cannot be run here. The value is the last quoted text
// before the next key, so that `outDir: resolve(__dirname, "www")` gives www, or else the bare word.
func setting(code, key string) string {
	for offset := 0; ; {
		at := strings.Index(code[offset:], key)
		if at < 0 {
			return ""
		}
		before := code[:offset+at]
		offset += at + len(key)
		rest, isKey := strings.CutPrefix(strings.TrimLeft(code[offset:], `"' `), ":")
		if isKey && (before == "" || strings.ContainsAny(before[len(before)-1:], "\n\t {,\"'")) {
			return firstValue(rest)
		}
	}
}

func firstValue(code string) string {
	end := strings.IndexAny(code+"\n", ",}\n")
	if call := strings.IndexByte(code[:end], '('); call >= 0 {
		end = call + strings.IndexAny(code[call:]+"\n", ")\n")
	}
	pieces := strings.Split(strings.NewReplacer(`'`, `"`, "`", `"`).Replace(code[:end]), `"`)
	if len(pieces) >= 3 {
		return pieces[len(pieces)-2]
	}
	return strings.TrimSpace(code[:end])
}

// manifest is the package.json that the install sees. It has no scripts: the app's own run later, with the source,
// and editing one reinstalls nothing.
func (p *nodePackage) manifest(without ...string) Input {
	fields := map[string]any{}
	for name, value := range p.fields {
		if !slices.Contains([]string{"scripts", "description", "keywords", "author", "license", "main", "devEngines"}, name) {
			fields[name] = value
		}
	}
	if p.dir == "." {
		delete(fields, "version")
	}
	if len(p.added) > 0 {
		run, dev := maps.Clone(p.Dependencies), map[string]string{}
		maps.Copy(dev, p.DevDependencies)
		maps.Copy(dev, p.added)
		if maps.DeleteFunc(run, func(name, _ string) bool { return p.added[name] != "" }); len(run) < len(p.Dependencies) {
			fields["dependencies"] = run
		}
		fields["devDependencies"] = dev
	}
	for _, name := range without {
		delete(fields, name)
	}
	return Input{Path: p.path("package.json"), Content: mustJSON(fields)}
}

// mustJSON encodes values that came from JSON or are plain data.
func mustJSON(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
