package buildplan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/problem"
)

const maxWorkspaces = 500

// nodeProject is the package at the top of the app's folder, with its workspaces.
type nodeProject struct {
	root    *nodePackage
	members []*nodePackage
	// served is the package that answers requests: the root, or one of the members.
	served  *nodePackage
	manager packageManager
}

func (a *app) readNodeProject() (*nodeProject, error) {
	root, err := a.readPackage(".")
	if err != nil {
		return nil, err
	}
	project := &nodeProject{root: root, served: root, manager: root.packageManager()}
	folders, err := root.workspaceFolders()
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		member, err := a.readPackage(folder)
		if err != nil {
			return nil, err
		}
		project.members = append(project.members, member)
	}
	return project, nil
}

func (root *nodePackage) workspaceFolders() ([]string, error) {
	// "workspaces" is a list, or an object that holds one, and pnpm keeps its own list in a file.
	var listed struct{ Packages []string }
	if json.Unmarshal(root.fields["workspaces"], &listed.Packages) != nil {
		json.Unmarshal(root.fields["workspaces"], &listed)
	}
	if err := yaml.Unmarshal([]byte(root.text("pnpm-workspace.yaml")), &listed); err != nil {
		return nil, &problem.Problem{Cause: fmt.Sprintf("pnpm-workspace.yaml cannot be read: %v.", err), Next: "Correct that line.", File: "pnpm-workspace.yaml"}
	}

	found := map[string]bool{}
	for _, pattern := range listed.Packages[:min(len(listed.Packages), maxWorkspaces)] {
		pattern, excluded := strings.CutPrefix(pattern, "!")
		for _, depth := range []string{"*", "*/*", "*/*/*"} {
			for _, file := range root.glob(path.Join(strings.ReplaceAll(pattern, "**", depth), "package.json")) {
				found[path.Dir(file)] = !excluded
			}
			if !strings.Contains(pattern, "**") {
				break
			}
		}
	}
	maps.DeleteFunc(found, func(folder string, included bool) bool { return !included || folder == "." })
	if len(found) > maxWorkspaces {
		return nil, &problem.Problem{Cause: fmt.Sprintf("The app has more than %d workspaces.", maxWorkspaces), Next: "List only those that the app needs.", File: "package.json"}
	}
	return slices.Sorted(maps.Keys(found)), nil
}

// checkStandsAlone refuses a member of a workspace that was shipped without the rest.
func (project *nodeProject) checkStandsAlone() error {
	root := project.root
	if len(project.members) > 0 || root.has("pnpm-workspace.yaml") || root.fields["workspaces"] != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(root.dependencies())) {
		version := root.dependencies()[name]
		local := path.Clean(strings.TrimPrefix(strings.TrimPrefix(version, "file:"), "link:"))
		if strings.HasPrefix(version, "workspace:") || strings.HasPrefix(version, "catalog:") || strings.HasPrefix(local, "../") {
			return &problem.Problem{
				File:  "package.json",
				Cause: fmt.Sprintf("This folder is part of a larger workspace: it takes %s from outside, and a deploy ships only the app's own folder.", name),
				Next:  deployFromRoot("the workspace's top folder", "FOLDER", cmp.Or(root.config.Name, "NAME")),
			}
		}
	}
	return nil
}

func deployFromRoot(root, member, name string) string {
	return fmt.Sprintf("Delete app.config.json here, and in %s run `ghosty init %s --existing` and `ghosty deploy`. "+
		`That runs the workspace's app whose folder is called %[2]s. For any other, set "start": "cd %s && npm start" in the new app.config.json.`, root, name, member)
}

// AsMember warns if a folder of a workspace, whose top is at rootPath, depends on other members. Shipped alone, it
// would get the registry's packages of the same names.
func AsMember(workspace fs.FS, rootPath, member, name string) (warning api.Warning, found bool) {
	project, err := newApp(workspace, appconfig.Config{}).readNodeProject()
	if err != nil {
		return warning, false
	}
	for _, p := range project.members {
		if needs := project.withDependencies(p); p.dir == member && len(needs) > 1 {
			return api.Warning{
				Code: WarnWorkspaceMember, Next: deployFromRoot(rootPath, member, name),
				Text: fmt.Sprintf("This folder needs %s, from the workspace in %s, and a deploy from here would not ship that.", needs[0].dir, rootPath),
			}, true
		}
	}
	return warning, false
}

// packages lists the members, each after those it depends on, and then the root.
func (project *nodeProject) packages() []*nodePackage {
	return append(project.withDependencies(project.members...), project.root)
}

// withDependencies returns the packages and the members they depend on, each after its dependencies.
func (project *nodeProject) withDependencies(packages ...*nodePackage) []*nodePackage {
	var ordered []*nodePackage
	seen := map[*nodePackage]bool{}
	var visit func(*nodePackage)
	visit = func(p *nodePackage) {
		if seen[p] {
			return
		}
		seen[p] = true
		for _, member := range project.members {
			if p.uses(member.Name) != "" {
				visit(member)
			}
		}
		ordered = append(ordered, p)
	}
	for _, p := range packages {
		visit(p)
	}
	return ordered
}

// chooseServed settles which package of a workspace is the app. It returns the start command that is left to consider:
// one that only hands over to a member gives way to that member's own.
func (project *nodeProject) chooseServed(start declared) (declared, error) {
	root := project.root
	if len(project.members) == 0 || root.config.Static != "" {
		return start, nil
	}
	if member, script := project.delegate(start.command); member != nil {
		project.served = member
		return declared{"npm run " + script, member.path("package.json")}, nil
	}
	if start.command != "" && !runs(root.reach(start.command), "turbo", "lerna", "nx") {
		return start, nil
	}

	var apps []string
	for _, member := range project.members {
		// A library may use a framework too, but has an entry for others to import.
		if member.Scripts["start"] != "" || member.framework().isApp() && member.fields["exports"] == nil && member.Main == "" {
			apps = append(apps, member.dir)
		}
	}
	if len(apps) == 0 || start.command == "" && root.find("index.html") != "" {
		return start, nil
	}
	folder := pick(apps, root.config.Name, "server", "web", "app")
	if folder == "" {
		return start, problem.Errorf("This workspace holds several apps: %s.", strings.Join(apps, ", ")).
			Then(`Say which one to run in app.config.json, as in "start": "cd %s && npm start".`, apps[0])
	}
	project.served = project.members[slices.IndexFunc(project.members, func(member *nodePackage) bool { return member.dir == folder })]
	return project.served.startScript(), nil
}

// delegate recognises a command that only runs one member's script, as `npm start -w web` and `cd web && yarn start` do.
func (project *nodeProject) delegate(command string) (*nodePackage, string) {
	commands := project.root.expand(command)
	if len(commands) != 1 || !runs(commands[0], "npm", "pnpm", "yarn", "bun", "turbo") {
		return nil, ""
	}
	words := strings.FieldsFunc(commands[0], func(r rune) bool { return strings.ContainsRune(" &=", r) })
	words = slices.DeleteFunc(words, func(word string) bool {
		return slices.Contains([]string{"cd", "npm", "pnpm", "yarn", "bun", "turbo", "run", "workspace", "--workspace", "-w", "--filter", "-F", "--prefix", "--cwd", "-C"}, word)
	})
	if len(words) != 2 {
		return nil, ""
	}
	for _, member := range project.members {
		for i, word := range words {
			if script := words[1-i]; (word == member.Name || path.Clean(word) == member.dir) && member.Scripts[script] != "" {
				return member, script
			}
		}
	}
	return nil, ""
}
