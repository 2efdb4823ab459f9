package buildplan

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/ghosty/ghosty/internal/problem"
)

// pip asks PyPI for any package that it is given by name, and there the name may be a stranger's. So a package that an
// app takes from elsewhere is given to pip by its address, or the app is refused.

// lockedPackage is an entry of uv.lock, poetry.lock or pdm.lock.
type lockedPackage struct {
	Name, Version string
	Source        map[string]any
	// Git, Revision and URL are PDM's. Sdist and Wheels are uv's.
	Git, Revision, URL string
	Sdist              struct{ URL string }
	Wheels             []struct{ URL string }
}

func stringIn(table map[string]any, keys ...string) string {
	for _, key := range keys {
		if value, ok := table[key].(string); ok {
			return value
		}
	}
	return ""
}

// isPyPI reports whether an index is PyPI, or one of the public copies that lockfiles often name.
func isPyPI(index string) bool {
	_, address, _ := strings.Cut(index, "://")
	host, _, _ := strings.Cut(address, "/")
	return slices.Contains([]string{
		"pypi.org", "pypi.python.org", "package-firewall.replit.local", "pypi.tuna.tsinghua.edu.cn", "mirrors.aliyun.com", "mirrors.ustc.edu.cn",
	}, host)
}

func gitAddress(repository, revision, subdirectory string) string {
	address := "git+" + strings.TrimPrefix(repository, "git+")
	if revision != "" {
		address += "@" + revision
	}
	if subdirectory != "" {
		address += "#subdirectory=" + subdirectory
	}
	return address
}

// origin returns the address or the folder that a locked package comes from, or else the index if that is not PyPI.
func (p lockedPackage) origin() (address, index string) {
	source := p.Source
	switch kind := stringIn(source, "type"); {
	case p.Git != "":
		return gitAddress(p.Git, p.Revision, ""), ""
	case kind == "git":
		return gitAddress(stringIn(source, "url"), stringIn(source, "resolved_reference", "reference"), stringIn(source, "subdirectory")), ""
	case stringIn(source, "git") != "":
		// uv writes REPOSITORY?subdirectory=FOLDER&branch=NAME#COMMIT.
		repository, commit, _ := strings.Cut(stringIn(source, "git"), "#")
		repository, rawQuery, _ := strings.Cut(repository, "?")
		query, _ := url.ParseQuery(rawQuery)
		return gitAddress(repository, commit, query.Get("subdirectory")), ""
	case kind == "directory", kind == "file":
		return "./" + path.Clean(stringIn(source, "url")), ""
	case stringIn(source, "editable", "directory", "path") != "":
		return "./" + path.Clean(stringIn(source, "editable", "directory", "path")), ""
	case kind == "legacy":
		index = stringIn(source, "url")
	default:
		address, index = cmp.Or(p.URL, stringIn(source, "url")), stringIn(source, "registry")
	}
	if isPyPI(index) {
		return address, ""
	}
	return address, index
}

// portableFile returns the address of a locked file that installs on any computer, or "".
func (p lockedPackage) portableFile() string {
	for _, wheel := range p.Wheels {
		if strings.HasSuffix(wheel.URL, "-none-any.whl") {
			return wheel.URL
		}
	}
	return p.Sdist.URL
}

// takeFrom makes pip install a package from an address or a folder. It keeps the extras and the markers that the app lists it with.
func (r *requirements) takeFrom(name, address string) {
	at := slices.IndexFunc(r.listed, func(listed string) bool { return packageName(listed) == packageName(name) })
	if at < 0 {
		// Another package needs it, and would ask for it by name.
		at, r.listed = len(r.listed), append(r.listed, name)
	}
	requirement, markers, _ := strings.Cut(r.listed[at], ";")
	var extras string
	if open, end := strings.Index(requirement, "["), strings.Index(requirement, "]"); 0 < open && open < end {
		extras = requirement[open : end+1]
	}
	if r.listed[at] = name + extras + " @ " + address; strings.HasPrefix(address, "./") {
		r.listed[at], r.local = address+extras, true
	}
	if markers != "" {
		r.listed[at] += " ;" + markers
	}
}

// packageIndex is an index that a manifest declares, in the words of any of the tools.
type packageIndex struct {
	URL, Priority string
	// Explicit is set for an index that serves only the packages which name it.
	Explicit bool
}

// chooseIndex has pip use the one index that the app uses for everything, if that is not PyPI. With several, only a
// lockfile that names each package's own can tell which is whose.
func (r *requirements) chooseIndex(locked []lockedPackage, declared []packageIndex, lockNamesIndexes bool) error {
	used := map[string]bool{}
	for _, p := range locked {
		if address, index := p.origin(); address == "" && p.Source["virtual"] == nil {
			used[index] = true
		}
	}
	if !lockNamesIndexes {
		clear(used)
		for _, index := range declared {
			if isPyPI(index.URL) {
				used[""] = true
			} else if index.URL != "" && !index.Explicit && index.Priority != "explicit" {
				used[index.URL] = true
			}
		}
		if len(used) > 1 {
			return otherIndex("some packages")
		}
	}
	if only := slices.Collect(maps.Keys(used)); len(only) == 1 && only[0] != "" {
		r.index, r.options = only[0], append(r.options, "--index-url "+only[0])
	}
	return nil
}

// isIndexOnly reports whether an entry of [tool.uv.sources] names indexes, and no address or folder.
func isIndexOnly(entry any) bool {
	if list, ok := entry.([]any); ok {
		return !slices.ContainsFunc(list, func(one any) bool { return !isIndexOnly(one) })
	}
	source, _ := entry.(map[string]any)
	return source["index"] != nil
}

// followLock honours where a lockfile says that each package comes from, and reports whether the package is pinned by that.
func (r *requirements) followLock(locked lockedPackage) (pinned bool, err error) {
	switch address, index := locked.origin(); {
	case address == "./.":
		return true, nil // The app itself.
	case address != "":
		r.takeFrom(locked.Name, address)
	case index == "", index == r.index:
		return locked.Source["virtual"] != nil, nil
	case strings.Contains(locked.Version, "+"):
		// PyPI accepts no version such as 2.5.1+cpu, so only that index can have it.
		r.options = append(r.options, "--find-links "+strings.TrimSuffix(index, "/")+"/"+packageName(locked.Name)+"/")
		return false, nil
	case locked.portableFile() != "":
		r.takeFrom(locked.Name, locked.portableFile())
	default:
		return false, otherIndex(locked.Name)
	}
	return true, nil
}

// followUV honours the entry of [tool.uv.sources] for a package that no lockfile has settled.
func (r *requirements) followUV(name string, entry any) error {
	source, _ := entry.(map[string]any)
	switch {
	case stringIn(source, "git") != "":
		r.takeFrom(name, gitAddress(stringIn(source, "git"), stringIn(source, "rev", "tag", "branch"), stringIn(source, "subdirectory")))
	case stringIn(source, "url") != "":
		r.takeFrom(name, stringIn(source, "url"))
	case stringIn(source, "path") != "":
		r.takeFrom(name, "./"+path.Clean(stringIn(source, "path")))
	default:
		return otherIndex(name)
	}
	return nil
}

func otherIndex(name string) error {
	return &problem.Problem{
		File:  "pyproject.toml",
		Cause: fmt.Sprintf("The app takes %s from somewhere other than PyPI, where the same name may be a stranger's.", name),
		Next:  "With uv, run `uv lock` and ship uv.lock. Otherwise, or if that is not enough, add a requirements.txt that gives the package as `NAME @ URL`, or the index with --index-url.",
	}
}
