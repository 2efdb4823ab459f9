package buildplan

import (
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
)

// stage is what a stage of a Dockerfile says about starting the app.
type stage struct {
	entrypoint, cmd string
	// shellEntrypoint is a form that takes no CMD.
	shellEntrypoint, volume bool
	// copied is nil without a Dockerfile.
	copied copies
}

// copies holds, by their old and new base names, the paths that any stage takes from the app's folder. "" is a file from elsewhere.
type copies map[string][]string

func (c copies) add(files instructions.SourcesAndDest, own bool) {
	_, renamed := path.Split(files.DestPath)
	if len(files.SourceContents) > 0 {
		c[renamed] = append(c[renamed], "")
	}
	for _, source := range files.SourcePaths {
		name, origin := path.Base(source), ""
		if own {
			origin = path.Join(".", source)
			c[name] = append(c[name], origin)
		}
		if renamed != name {
			c[renamed] = append(c[renamed], origin)
		}
	}
}

func (s stage) start() string {
	if s.shellEntrypoint {
		return s.entrypoint
	}
	return strings.TrimSpace(s.entrypoint + " " + s.cmd)
}

// readImage returns a Dockerfile's last stage, or nothing for a file that is missing or wrong: the build tells of that.
func (a *app) readImage(dockerfile string) (last stage) {
	if dockerfile == "" {
		return last
	}
	parsed, _ := ParseDockerfile(strings.NewReader(a.text(dockerfile)))
	named, copied := map[string]stage{}, copies{}
	for _, written := range parsed.Stages {
		last = named[strings.ToLower(written.BaseName)]
		inherited := true
		for _, command := range written.Commands {
			switch c := command.(type) {
			case *instructions.EntrypointCommand:
				if last.entrypoint, last.shellEntrypoint = startLine(c.ShellDependantCmdLine), c.PrependShell; inherited {
					last.cmd = ""
				}
			case *instructions.CmdCommand:
				last.cmd, inherited = startLine(c.ShellDependantCmdLine), false
			case *instructions.VolumeCommand:
				last.volume = true
			case *instructions.CopyCommand:
				copied.add(c.SourcesAndDest, c.From == "")
			case *instructions.AddCommand:
				copied.add(c.SourcesAndDest, true)
			}
		}
		named[written.Name] = last
	}
	last.copied = copied
	return last
}

// startLine writes either form of a CMD as a shell would take it.
func startLine(command instructions.ShellDependantCmdLine) string {
	words := command.CmdLine
	if len(words) == 3 && words[1] == "-c" {
		return words[2]
	}
	for i := range words {
		if !command.PrependShell {
			words[i] = shellWord(words[i])
		}
	}
	return strings.Join(words, " ")
}

// scriptReader follows a start command into the shell scripts and package scripts that it names.
type scriptReader struct {
	*app
	image stage
	// seen holds the words that were looked up.
	seen map[string]bool
}

// writeOut adds to a command line, which runs in a folder, the lines of its scripts. A script that surely runs as it is
// written comes before the command that names it, and any other after. So only the result's beginning is fit to run.
func (r scriptReader) writeOut(command, dir string) string {
	const mostLookups, mostLinks = 40, 200
	var links []string
	for _, link := range strings.SplitN(command, "&&", mostLinks) {
		link = strings.TrimSpace(link)
		if to, found := strings.CutPrefix(link, "cd "); found && path.IsAbs(to) {
			dir = to
		} else if found {
			dir = path.Join(dir, to)
		}
		var before, after []string
		words := strings.FieldsFunc(link, func(r rune) bool { return strings.ContainsRune(" \t"+shellSyntax, r) })
		for i, word := range words {
			isManager := isCall(words[i:i+1], "npm", "pnpm", "yarn", "bun")
			if isManager {
				word = strings.Join(words[i:min(i+3, len(words))], " ")
			} else if extension := path.Ext(word); extension != ".sh" && (extension != "" || !strings.Contains(word, "/")) {
				continue
			}
			if r.seen[word] || len(r.seen) == mostLookups {
				continue
			}
			r.seen[word] = true
			if isManager {
				after = append(after, r.writeOut(r.packageScripts(word, dir), dir))
			} else if script, surely := r.shellScript(word, dir); surely && !strings.Contains(word, "=") && (i == 0 || i == 1 && isCall(words, "sh", "bash", "/bin/sh", "/bin/bash")) {
				before = append(before, r.writeOut(script, dir))
			} else {
				after = append(after, r.writeOut(script, dir))
			}
		}
		links = slices.Concat(links, before, []string{link}, after)
	}
	return strings.Join(nonEmpty(links...), " && ")
}

// packageScripts returns the scripts that the first words of a package manager's command line may run.
func (r scriptReader) packageScripts(command, dir string) string {
	var p nodePackage
	json.Unmarshal([]byte(r.text(path.Join(dir, "package.json"))), &p) // One that is wrong has no scripts.
	words := strings.Fields(command)
	if len(words) == 3 && words[1] != "run" {
		command = words[0] + " " + words[1]
	}
	scripts := strings.TrimPrefix(p.reach(command), command)
	return scripts[:min(len(scripts), maxCommand)]
}

// shellScript returns, as one command line, what a short shell script does that a word may name, and whether it can name no other.
func (r scriptReader) shellScript(word, dir string) (command string, surely bool) {
	base := path.Base(word)
	names := []string{path.Join(dir, word)}
	if surely = !path.IsAbs(word); r.image.copied != nil {
		// An image has the file wherever it was copied to.
		names = slices.Compact(slices.Sorted(slices.Values(append(r.glob(base, "*/"+base, "*/*/"+base), r.image.copied[base]...))))
		surely = len(names) == 1 && (r.image.copied[base] != nil || strings.HasSuffix("/"+path.Join(dir, word), "/"+names[0]))
	}
	var lines []string
	for _, name := range names[:min(len(names), 4)] {
		if info, err := fs.Stat(r.files, name); err != nil || info.Size() > maxCommand {
			continue
		}
		if first, _, _ := strings.Cut(r.text(name), "\n"); path.Ext(name) == ".sh" || strings.HasPrefix(first, "#!") && strings.Contains(first, "sh") {
			lines = append(lines, slices.DeleteFunc(r.lines(name), changesNothing)...)
		}
	}
	return strings.Join(lines, " && "), surely
}

// changesNothing reports whether a script's line only prints or sets the shell's options, and ends there.
func changesNothing(line string) bool {
	return isCall(strings.Fields(line), "echo", "set") && !strings.ContainsAny(line, `&|;>\`) && strings.Count(line, `"`)%2 == 0 && strings.Count(line, "'")%2 == 0
}
