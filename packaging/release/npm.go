package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/ghosty/ghosty/api"
)

// npmPackage is a launcher for one program, which comes in an optional dependency for each platform.
type npmPackage struct{ name, program, description string }

var npmPackages = []npmPackage{
	{"ghosty-cli", "ghosty", "Ship, inspect and repair your team's apps, by hand or through a coding assistant"},
	{"ghosty-acp", "ghosty-acp", "Connect an editor to an agent on another machine"},
}

// nodeNames has the systems and processors that Node names otherwise than Go.
var nodeNames = map[string]string{"windows": "win32", "amd64": "x64"}

// manifest is package.json.
type manifest struct {
	Name                 string            `json:"name"`
	Version              string            `json:"version"`
	Description          string            `json:"description"`
	License              string            `json:"license"`
	Private              bool              `json:"private"`
	Bin                  map[string]string `json:"bin,omitempty"`
	Engines              map[string]string `json:"engines,omitempty"`
	OptionalDependencies map[string]string `json:"optionalDependencies,omitempty"`
	OS                   []string          `json:"os,omitempty"`
	CPU                  []string          `json:"cpu,omitempty"`
}

func tarballName(name string) string { return name + "-" + api.Version + ".tgz" }

func (r *release) writeNPM(npm npmPackage) error {
	carriers := map[string]string{}
	for _, p := range r.platforms {
		system, processor := cmp.Or(nodeNames[p.system], p.system), cmp.Or(nodeNames[p.processor], p.processor)
		carrier := manifest{
			Name:        fmt.Sprintf("%s-%s-%s", npm.name, system, processor),
			Description: fmt.Sprintf("The %s program for %s", npm.program, p),
			OS:          []string{system},
			CPU:         []string{processor},
		}
		files := r.source.only("LICENSE")
		files["bin/"+p.executable(npm.program)] = r.built[p][npm.program]
		if err := r.writeTarball(carrier, files); err != nil {
			return err
		}
		// Never a version: npm would look the name up in the public registry, where anyone may own it.
		// It finds a file beside the tarball that names it.
		carriers[carrier.Name] = "file:" + tarballName(carrier.Name)
	}

	files := r.documents()
	maps.Copy(files, r.source.only("skills/"))
	files["launcher.js"] = executable(r.source["packaging/npm/launcher.js"].content)
	return r.writeTarball(manifest{
		Name:                 npm.name,
		Description:          npm.description,
		Bin:                  map[string]string{npm.program: "launcher.js"},
		Engines:              map[string]string{"node": ">=20"},
		OptionalDependencies: carriers,
	}, files)
}

// writeTarball marks every package private, so that npm refuses to publish it.
func (r *release) writeTarball(m manifest, files tree) error {
	m.Version, m.License, m.Private = api.Version, "MIT", true
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	files["package.json"] = plain(append(text, '\n'))
	return r.pack(tarballName(m.Name), files.under("package").tarGz)
}
