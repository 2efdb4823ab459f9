package codesync

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/ghosty/ghosty/internal/appconfig"
	"github.com/ghosty/ghosty/internal/gitignore"
)

// rules are the lines of git's ignore and attribute files that apply in one folder, weakest first.
type rules struct {
	// prefix leads from the top of the repository to the app folder. Patterns see paths from the top.
	prefix   string
	foldCase bool
	ignores  []gitignore.Pattern
	text     []textRule
	// lineEnds holds where no attribute says otherwise.
	lineEnds lineEnds
}

type textRule struct {
	gitignore.Pattern
	lineEnds lineEnds
}

// outerRules reads what applies to an app folder from outside it: the person's own settings and the repository around it.
func outerRules(g git, foldCase bool) (r rules, err error) {
	r = rules{foldCase: foldCase}
	if g.flag("core.autocrlf", false) {
		r.lineEnds = convertText
	}
	if r, err = r.read("", g.userFile("core.excludesfile", "ignore"), g.userFile("core.attributesfile", "attributes")); err != nil || g.top == "" {
		return r, err
	}
	if r, err = r.readInfo("", g.commonDir); err != nil {
		return r, err
	}
	inner, err := filepath.Rel(g.top, g.dir)
	if err != nil || inner == "." {
		return r, err
	}
	hidden := false
	for name := range strings.SplitSeq(filepath.ToSlash(inner), "/") {
		if r, err = r.enter("", filepath.Join(g.top, r.prefix)); err != nil {
			return r, err
		}
		hidden = hidden || r.ignoredBy(name, true) != nil
		r.prefix += name + "/"
	}
	for i := range r.ignores {
		r.ignores[i].Source = ""
	}
	if hidden {
		// The repository ignores the app as a whole, as a home folder's may. A line such as "*" then says nothing about its files.
		r.ignores = slices.DeleteFunc(r.ignores, func(p gitignore.Pattern) bool { return p.Matches(r.fromTop("\x01"), false) })
	}
	return r, nil
}

// enter adds the rules in a folder's own files. The folder is "" or ends in a slash; onDisk is where it is.
func (r rules) enter(folder, onDisk string) (rules, error) {
	before := len(r.ignores)
	r, err := r.read(folder, filepath.Join(onDisk, ".gitignore"), filepath.Join(onDisk, ".gitattributes"))
	for i := before; i < len(r.ignores); i++ {
		r.ignores[i].Source = folder + ".gitignore"
	}
	return r, err
}

func (r rules) readInfo(folder, gitDir string) (rules, error) {
	return r.read(folder, filepath.Join(gitDir, "info", "exclude"), filepath.Join(gitDir, "info", "attributes"))
}

func (r rules) read(folder, ignoreFile, attributesFile string) (rules, error) {
	r.ignores, r.text = slices.Clip(r.ignores), slices.Clip(r.text)
	lines, err := r.linesOf(ignoreFile)
	if err != nil {
		return r, err // To go on would send what the file may be keeping back.
	}
	for _, line := range lines {
		r.ignores = append(r.ignores, gitignore.Parse(r.fromTop(folder), line))
	}
	lines, err = r.linesOf(attributesFile)
	for _, line := range lines {
		fields := strings.Fields(line)
		for _, attribute := range fields[1:] {
			switch attribute {
			case "-text", "binary":
				r.text = append(r.text, textRule{gitignore.Parse(r.fromTop(folder), fields[0]), convertNothing})
			case "text", "text=auto", "eol=lf", "eol=crlf":
				r.text = append(r.text, textRule{gitignore.Parse(r.fromTop(folder), fields[0]), convertText})
			}
		}
	}
	return r, err
}

// linesOf returns a file's lines, without blank ones and comments.
func (r rules) linesOf(file string) (lines []string, err error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) {
		return nil, nil
	} else if err != nil {
		return nil, unreadable(err)
	}
	for _, line := range gitignore.Lines(data) {
		lines = append(lines, r.folded(line))
	}
	return lines, nil
}

func (r rules) folded(text string) string {
	if r.foldCase {
		return strings.ToLower(text)
	}
	return text
}

func (r rules) fromTop(name string) string { return r.folded(r.prefix + name) }

// ignoredBy returns the pattern that keeps back a file or folder, or nil. It does not look at the folders above it.
func (r rules) ignoredBy(name string, isDir bool) *gitignore.Pattern {
	if name == appconfig.FileName {
		return nil
	}
	name = r.fromTop(name)
	for i := len(r.ignores) - 1; i >= 0; i-- {
		if p := &r.ignores[i]; p.Matches(name, isDir) {
			if p.Negated {
				return nil
			}
			return p
		}
	}
	return nil
}

func (r rules) lineEndsOf(name string) lineEnds {
	for _, rule := range slices.Backward(r.text) {
		if rule.Matches(r.fromTop(name), false) {
			return rule.lineEnds
		}
	}
	if path.Ext(name) == ".sh" {
		return convertText
	}
	return r.lineEnds
}
