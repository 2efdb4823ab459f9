package gitobj

import (
	"io/fs"
	"slices"
	"strings"
	"unicode"
)

// Private reports whether a file or folder of this name stays on its computer: git's and Ghosty's own folders,
// installed packages, and .env files other than examples. No repository holds one.
//
// It knows the other spellings under which Windows and macOS open the same file, so a download cannot write to one.
func Private(name string) bool {
	name = strings.TrimRight(strings.Map(foldRune, name), ". ")
	switch name {
	case ".git", "git~1", ".ghosty", "ghosty~1", "node_modules":
		return true
	}
	if !strings.HasPrefix(name, ".env") {
		return false
	}
	lastWord := name[strings.LastIndexAny(name, "._-")+1:]
	return !slices.Contains([]string{"example", "sample", "template"}, lastWord)
}

func foldRune(r rune) rune {
	if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
		return -1
	}
	return unicode.ToLower(r)
}

// Travels reports whether a slash-separated path stays inside its folder and has no private part.
func Travels(path string) bool {
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
	return fs.ValidPath(path) && path != "." && !slices.ContainsFunc(parts, Private) && !slices.Contains(parts, "..")
}

// TrustAnyOwner is the environment that lets git work on a network file system which gives every file one owner.
func TrustAnyOwner() []string {
	return []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*"}
}
