package gitignore

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Pattern is a line of a .gitignore file. go-git's matcher is not used: it differs from git on "**", "[!a]" and
// negated folders, and each difference would send a file that git keeps back. A test compares this one with git.
type Pattern struct {
	// folder is where the line applies: "" or a path that ends in a slash.
	folder string
	glob   string
	// plain says that glob is a name, or "*" and the end of a name. Most are, and they are quick to match.
	plain             bool
	anchored, dirOnly bool
	Negated           bool
	// Source is the app's own .gitignore that the line is from, or "".
	Source string
}

// Parse reads one line of the file in a folder.
func Parse(folder, line string) Pattern {
	p := Pattern{folder: folder}
	if trimmed := strings.TrimRight(line, " "); strings.HasSuffix(trimmed, `\`) && trimmed != line {
		line = trimmed + " "
	} else {
		line = trimmed
	}
	line, p.Negated = strings.CutPrefix(line, "!")
	line, p.dirOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	line = strings.TrimPrefix(line, "/")
	if p.plain = !p.anchored && !strings.ContainsAny(strings.TrimPrefix(line, "*"), `*?[\`); p.plain {
		p.glob = line
		return p
	}
	if strings.HasSuffix(line, "/**") {
		line += "/*" // To git this is what is in the folder, and not the folder.
	}
	p.glob = strings.NewReplacer(
		`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
		"[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z", "[:alnum:]", "a-zA-Z0-9",
		"[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t\r\n", "[:blank:]", " \t",
	).Replace(line)
	return p
}

// Matches takes a path inside the pattern's folder, from the top of the repository.
func (p *Pattern) Matches(name string, isDir bool) bool {
	if p.dirOnly && !isDir {
		return false
	}
	if p.anchored {
		name = name[len(p.folder):]
	} else {
		name = name[strings.LastIndexByte(name, '/')+1:]
	}
	if !p.plain {
		matched, _ := doublestar.Match(p.glob, name) // As in git, a malformed pattern matches nothing.
		return matched
	}
	if ending, ok := strings.CutPrefix(p.glob, "*"); ok {
		return strings.HasSuffix(name, ending)
	}
	return name == p.glob
}
