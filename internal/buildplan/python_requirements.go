package buildplan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/ghosty/ghosty/internal/problem"
)

// requirements is what a Python app needs, in terms that pip understands, whichever tool the app was written with.
type requirements struct {
	// python is the range of versions that the app requires.
	python string
	// names holds every package that is required, in its canonical spelling.
	names map[string]bool
	// arguments are pip's, and files the inputs that they name.
	arguments []string
	files     []Input
	// listed holds the requirements that are in no file that pip reads, and added those of them that the plan needs.
	listed, added []string
	// constraints say which release of a package to take, and options are pip's lines about where to look.
	constraints, options []string
	// index is the one that replaces PyPI, if one does.
	index string
	// local is true if a requirement is a path, and hashed if one comes with its file's hash.
	local, hashed bool
}

func (a *app) readRequirements() (*requirements, error) {
	r := &requirements{names: a.dependencyNames}
	var project struct {
		Project struct {
			RequiresPython string `toml:"requires-python"`
			Dependencies   []string
		}
		Tool struct {
			Poetry struct {
				Dependencies map[string]any
				Source       []packageIndex
			}
			UV struct {
				Sources  map[string]any
				Index    []packageIndex
				IndexURL string   `toml:"index-url"`
				Extra    []string `toml:"extra-index-url"`
			}
			PDM struct{ Source []packageIndex }
		}
		// These are a Pipfile's.
		Packages map[string]any
		Source   []packageIndex
	}
	// Beside a Pipfile, pyproject.toml mostly holds the settings of tools.
	if err := cmp.Or(a.readTOML("pyproject.toml", &project), a.readTOML("Pipfile", &project)); err != nil {
		return nil, err
	}
	r.python = project.Project.RequiresPython
	if a.has("requirements.txt") {
		r.arguments = []string{"-r requirements.txt"}
		r.readFile(a, "requirements.txt")
		return r, nil
	}

	uv := project.Tool.UV
	indexes := slices.Concat(uv.Index, project.Tool.Poetry.Source, project.Tool.PDM.Source, project.Source, []packageIndex{{URL: uv.IndexURL}})
	for _, extra := range uv.Extra {
		indexes = append(indexes, packageIndex{URL: extra})
	}
	// elsewhere holds, as entries of [tool.uv.sources], the packages that the manifest takes from another place than PyPI.
	elsewhere := map[string]any{}
	for name, source := range uv.Sources {
		elsewhere[packageName(name)] = source
	}
	r.listed = project.Project.Dependencies
	for _, table := range []map[string]any{project.Tool.Poetry.Dependencies, project.Packages} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			if name != "python" {
				r.listed = append(r.listed, nonEmpty(tableRequirement(name, table[name]))...)
			}
			entry, _ := table[name].(map[string]any)
			if index := stringIn(entry, "source", "index"); index != "" && !strings.EqualFold(index, "pypi") {
				elsewhere[packageName(name)] = map[string]any{"index": index}
			}
		}
	}
	for _, requirement := range r.listed {
		r.names[packageName(requirement)] = true
		r.local = r.local || strings.HasPrefix(requirement, "./")
	}
	return r, r.readLock(a, elsewhere, indexes)
}

func (a *app) readTOML(file string, into any) error {
	err := toml.Unmarshal([]byte(a.text(file)), into)
	if err == nil {
		return nil
	}
	mistake := &problem.Problem{Cause: fmt.Sprintf("%s cannot be read: %v.", file, err), Next: "Correct it.", File: file}
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		mistake.Line, _ = located.Position()
		mistake.Next = fmt.Sprintf("Correct line %d.", mistake.Line)
	}
	return mistake
}

// readFile notes a requirements file and those that it includes.
func (r *requirements) readFile(a *app, file string) {
	if !a.has(file) || slices.ContainsFunc(r.files, func(input Input) bool { return input.Path == file }) {
		return
	}
	r.files = append(r.files, Input{Path: file})
	for _, line := range a.lines(file) {
		line, _, _ = strings.Cut(strings.ReplaceAll(line, "\t", " "), " #")
		r.hashed = r.hashed || strings.Contains(line, "--hash")
		words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '=' })
		switch {
		case len(words) > 1 && slices.Contains([]string{"-r", "--requirement", "-c", "--constraint"}, words[0]):
			r.readFile(a, path.Join(path.Dir(file), words[1]))
		case line[0] == '.' || containsAny(line, " ./", " file:", "-e ", "-f ", "--find-links") || strings.HasSuffix(line, ".whl") && !strings.Contains(line, "://"):
			r.local = true
		default:
			r.names[packageName(line)] = true
		}
	}
}

// readLock holds pip to the versions and the sources in Pipenv's lockfile, or in that of uv, Poetry or PDM, which share a format.
func (r *requirements) readLock(a *app, elsewhere map[string]any, indexes []packageIndex) error {
	var lock struct{ Package []lockedPackage }
	file := a.first("uv.lock", "poetry.lock", "pdm.lock")
	if err := a.readTOML(file, &lock); err != nil {
		return err
	}
	if err := r.chooseIndex(lock.Package, indexes, file == "uv.lock" || file == "poetry.lock"); err != nil {
		return err
	}
	versions := map[string][]string{}
	for _, locked := range lock.Package {
		// A lockfile with no source for a package that has one in the manifest is behind it.
		if address, index := locked.origin(); address != "" || index != "" || isIndexOnly(elsewhere[packageName(locked.Name)]) && file == "uv.lock" {
			delete(elsewhere, packageName(locked.Name))
		}
		if pinned, err := r.followLock(locked); err != nil {
			return err
		} else if !pinned && locked.Version != "" && elsewhere[packageName(locked.Name)] == nil {
			versions[locked.Name] = append(versions[locked.Name], locked.Version)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(elsewhere)) {
		if r.has(name) && (r.index == "" || !isIndexOnly(elsewhere[name])) {
			if err := r.followUV(name, elsewhere[name]); err != nil {
				return err
			}
		}
	}
	// A Pipfile.lock that cannot be read pins nothing.
	var pipenv struct {
		Default map[string]struct{ Version string }
	}
	json.Unmarshal([]byte(a.text("Pipfile.lock")), &pipenv)
	for name, locked := range pipenv.Default {
		if version, exact := strings.CutPrefix(locked.Version, "=="); exact {
			versions[name] = append(versions[name], version)
		}
	}

	for _, name := range slices.Sorted(maps.Keys(versions)) {
		// A package locked at several versions has one for each Python, and pip is left to choose.
		if len(slices.Compact(versions[name])) == 1 {
			r.constraints = append(r.constraints, name+"=="+versions[name][0])
		}
	}
	if len(r.constraints) > 0 {
		const file = workFolder + "/constraints.txt"
		r.files = append(r.files, Input{Path: file, Content: []byte(strings.Join(r.constraints, "\n") + "\n")})
		r.arguments = append(r.arguments, "-c "+file)
	}
	return nil
}

// tableRequirement turns an entry of Poetry's or Pipenv's table into a requirement, or "" for an optional one.
func tableRequirement(name string, entry any) string {
	version, _ := entry.(string)
	if table, ok := entry.(map[string]any); ok {
		if table["optional"] == true {
			return ""
		}
		if folder, ok := table["path"].(string); ok {
			return "./" + path.Clean(folder)
		}
		if extras, ok := table["extras"].([]any); ok {
			name += strings.ReplaceAll(fmt.Sprint(extras), " ", ",")
		}
		if address := stringIn(table, "url", "file"); address != "" {
			return name + " @ " + address
		}
		if repository, ok := table["git"].(string); ok {
			return fmt.Sprintf("%s @ git+%s@%v", name, repository, cmp.Or(table["rev"], table["ref"], table["tag"], table["branch"], any("HEAD")))
		}
		version, _ = table["version"].(string)
	}
	return name + pipRange(version)
}

// pipRange rewrites Poetry's ^ and ~ ranges and bare versions.
func pipRange(version string) string {
	switch {
	case version == "" || version == "*":
		return ""
	case version[0] >= '0' && version[0] <= '9':
		return "==" + version
	case version[0] != '^' && (version[0] != '~' || strings.HasPrefix(version, "~=")):
		return version
	}
	numbers := strings.Split(version[1:], ".")
	fixed := min(1, len(numbers)-1)
	if version[0] == '^' {
		for fixed = 0; fixed < len(numbers)-1 && numbers[fixed] == "0"; {
			fixed++
		}
	}
	last, _ := strconv.Atoi(numbers[fixed])
	return ">=" + version[1:] + ",<" + strings.Join(append(numbers[:fixed], strconv.Itoa(last+1)), ".")
}

// packageName returns the canonical name of a requirement's package.
func packageName(requirement string) string {
	name := requirement[:strings.IndexAny(requirement+" ", " \t[<>=!~;@(#")]
	return strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(name))
}

func (r *requirements) has(name string) bool { return r.names[name] }

// require adds a package that the start command needs, unless the app lists it.
func (r *requirements) require(name string) {
	if !r.has(name) {
		r.names[name] = true
		r.listed, r.added = append(r.listed, name), append(r.added, name)
	}
}
