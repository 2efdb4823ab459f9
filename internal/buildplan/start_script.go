package buildplan

import (
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/parser"
)

// stage is what a stage of a Dockerfile says about starting the app.
type stage struct {
	entrypoint, cmd string
	volume          bool
	// copied lists what the Dockerfile takes from the app's folder, in any stage.
	copied []string
}

func (s stage) start() string { return strings.TrimSpace(s.entrypoint + " " + s.cmd) }

// readImage returns a Dockerfile's last stage, or nothing for a file that is missing or wrong: the build tells of that.
func (a *app) readImage(dockerfile string) (last stage) {
	if dockerfile == "" {
		return last
	}
	parsed, err := parser.Parse(strings.NewReader(a.text(dockerfile)))
	if err != nil {
		return last
	}
	stages, name := map[string]stage{}, ""
	var copied []string
	for _, instruction := range parsed.AST.Children {
		var words []string
		for word := instruction.Next; word != nil; word = word.Next {
			words = append(words, word.Value)
		}
		if len(words) == 0 {
			continue
		}
		switch strings.ToUpper(instruction.Value) {
		case "FROM":
			stages[name] = last
			last, name = stages[strings.ToLower(words[0])], strings.ToLower(words[len(words)-1])
		case "ENTRYPOINT":
			last.entrypoint = startLine(words, instruction.Attributes["json"])
		case "CMD":
			last.cmd = startLine(words, instruction.Attributes["json"])
		case "VOLUME":
			last.volume = true
		case "COPY", "ADD":
			for _, source := range words[:len(words)-1] {
				if !containsAny(strings.Join(instruction.Flags, " "), "--from") {
					copied = append(copied, path.Join(".", source))
				}
			}
		}
	}
	last.copied = copied
	return last
}

// startLine writes either form of a CMD as a shell would take it.
func startLine(words []string, listed bool) string {
	if !listed || len(words) == 3 && words[1] == "-c" {
		return words[len(words)-1]
	}
	for i := range words {
		words[i] = shellWord(words[i])
	}
	return strings.Join(words, " ")
}

// scriptReader follows a start command into the shell scripts and package scripts that it names, once each.
type scriptReader struct {
	*app
	image stage
	seen  map[string]bool
}

// writeOut adds to a command line, which runs in a folder, the lines of its scripts. Those that surely run come before the
// command that names them, and the others after it. So only the result's beginning is fit to run.
func (r scriptReader) writeOut(command, dir string) string {
	const mostScripts, mostLinks = 8, 200
	var links []string
	for _, link := range strings.SplitN(command, "&&", mostLinks) {
		link = strings.TrimSpace(link)
		if to, found := strings.CutPrefix(link, "cd "); found {
			dir = path.Join(dir, to)
		}
		var before, after []string
		add := func(name string, lines []string, surely bool) {
			if r.seen[name] || len(r.seen) == mostScripts {
				return
			}
			r.seen[name] = true
			if script := r.writeOut(strings.Join(lines, " && "), dir); surely {
				before = append(before, script)
			} else {
				after = append(after, script)
			}
		}
		words := strings.FieldsFunc(link[:min(len(link), 1<<10)], func(r rune) bool { return strings.ContainsRune(" \t"+shellSyntax, r) })
		for i, word := range words {
			if name, lines := r.packageScript(words[i:min(i+3, len(words))], dir); name != "" {
				add(dir+" "+name, lines, i == 0 && r.inImage(path.Join(dir, "package.json")))
			} else if name, lines := r.shellScript(word, dir); name != "" {
				add(name, lines, (i == 0 || i == 1 && isCall(words, "sh", "bash", "/bin/sh", "/bin/bash")) && r.inImage(name))
			}
		}
		links = slices.Concat(links, before, []string{link}, after)
	}
	return strings.Join(nonEmpty(links...), " && ")
}

// inImage reports whether the Dockerfile, if it copies anything, copies a file.
func (r scriptReader) inImage(name string) bool {
	return r.image.copied == nil || slices.ContainsFunc(r.image.copied, func(source string) bool {
		matches, _ := path.Match(source, name)
		return matches || source == "." || strings.HasPrefix(name, source+"/")
	})
}

func (r scriptReader) packageScript(call []string, dir string) (name string, lines []string) {
	var p nodePackage
	if !isCall(call, "npm", "pnpm", "yarn", "bun") || json.Unmarshal([]byte(r.text(path.Join(dir, "package.json"))), &p) != nil {
		return "", nil
	}
	if len(call) == 3 && call[1] != "run" {
		call = call[:2]
	}
	name, _ = p.scriptCalled(strings.Join(call, " "))
	return name, append([]string{"export PATH=$PWD/node_modules/.bin:$PATH"}, p.expand("npm run "+name)...)
}

// shellScript returns the file that a word names, if that is a short shell script, and those of its lines that do something.
func (r scriptReader) shellScript(word, dir string) (name string, lines []string) {
	if extension := path.Ext(word); extension != ".sh" && (extension != "" || !strings.Contains(word, "/")) {
		return "", nil
	}
	// An image has it where it was copied to by name, or else in a copy of the app's folder, such as /app.
	names := slices.DeleteFunc(slices.Clone(r.image.copied), func(source string) bool { return path.Base(source) != path.Base(word) })
	if !path.IsAbs(word) {
		names = append(names, path.Join(dir, word))
	} else if _, below, found := strings.Cut(word[1:], "/"); found && r.image.copied != nil {
		names = append(names, below)
	}
	name = r.first(names...)
	if info, err := fs.Stat(r.files, name); err != nil || info.Size() > maxCommand {
		return "", nil
	}
	if first, _, _ := strings.Cut(r.text(name), "\n"); path.Ext(name) != ".sh" && !(strings.HasPrefix(first, "#!") && strings.Contains(first, "sh")) {
		return "", nil
	}
	return name, slices.DeleteFunc(r.lines(name), func(line string) bool {
		return isCall(strings.Fields(line), "echo", "set") && !strings.ContainsAny(line, "&|;>")
	})
}
