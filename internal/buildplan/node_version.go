package buildplan

import (
	"encoding/json"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

func useNode(plan *Plan, version Toolchain) {
	plan.Toolchains = append(plan.Toolchains, version)
	if version.From != "" {
		plan.because("%s asks for Node %s.", version.From, version.Version)
	}
	plan.Env = append(plan.Env, "NODE_ENV=production")
	// With NODE_ENV=production, an install inside a build script would otherwise leave out the build's own tools.
	plan.BuildEnv = append(plan.BuildEnv, "npm_config_include=dev")
	plan.Caches = append(plan.Caches, Cache{Name: "node", Variables: map[string]string{
		"npm_config_cache": "npm", "YARN_CACHE_FOLDER": "yarn", "BUN_INSTALL_CACHE_DIR": "bun", "XDG_CACHE_HOME": "other",
	}})
}

// nodeVersion returns the version that the app asks for. A version file is more exact than "engines", so it comes first.
func (a *app) nodeVersion(declared engines) Toolchain {
	for _, file := range []string{".nvmrc", ".node-version"} {
		if lines := a.lines(file); len(lines) > 0 {
			if version := nodeRange(strings.ToLower(strings.Fields(lines[0])[0])); version != "" {
				return Toolchain{Language: Node, Version: version, From: file}
			}
		}
	}
	if version := strings.TrimSpace(declared["node"]); version != "" {
		return Toolchain{Language: Node, Version: nodeRange(version), From: "package.json"}
	}
	return Toolchain{Language: Node}
}

// nodeRange turns nvm's aliases into a range, or "" for any version.
func nodeRange(version string) string {
	if slices.Contains([]string{"lts/*", "lts", "node", "stable", "latest", "current", "system"}, version) {
		return ""
	}
	// Long-term releases are named in the alphabet's order: Argon is 4, Boron 6, and so on.
	if name, found := strings.CutPrefix(version, "lts/"); found && name != "" {
		return strconv.Itoa(4 + 2*(int(name[0])-'a'))
	}
	return strings.TrimPrefix(version, "v")
}

// NodeRequirement is the range of Node versions that a dependency works with.
type NodeRequirement struct{ Package, Range string }

// withEngines is a package, as its own manifest or a lockfile describes it.
type withEngines struct{ Engines engines }

// LockedNodeRequirements lists what the app's direct dependencies ask of Node, according to its package-lock.json.
func (p *Plan) LockedNodeRequirements(source fs.FS) []NodeRequirement {
	var lock struct{ Packages map[string]withEngines }
	decodeIfPossible(&budgeted{files: source}, "package-lock.json", &lock)
	var folders []string
	for _, install := range p.Installs {
		folders = append(folders, install.Packages...)
	}
	return nodeRequirements(folders, func(folder string) withEngines { return lock.Packages[folder] })
}

// InstalledNodeRequirements lists what the install's packages ask of Node, given the files that it left.
func (install Install) InstalledNodeRequirements(installed fs.FS) []NodeRequirement {
	files := &budgeted{files: installed}
	return nodeRequirements(install.Packages, func(folder string) (manifest withEngines) {
		decodeIfPossible(files, folder+"/package.json", &manifest)
		return manifest
	})
}

func nodeRequirements(folders []string, describe func(folder string) withEngines) (requirements []NodeRequirement) {
	for _, folder := range folders {
		if wanted := describe(folder).Engines["node"]; wanted != "" {
			_, name, _ := strings.Cut(folder, "node_modules/")
			requirements = append(requirements, NodeRequirement{name, wanted})
		}
	}
	return requirements
}

func decodeIfPossible(files *budgeted, name string, into any) {
	if text, err := readText(files, name); err == nil {
		json.Unmarshal([]byte(text), into)
	}
}
