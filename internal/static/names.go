package static

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
)

const (
	maxName  = 1024
	maxLinks = 8
)

// ownFiles are for Ghosty and for assistants. They lie beside the pages of a site that has no folder of its own.
var ownFiles = []string{"app.config.json", "agents.md", "claude.md", "ghosty.md"}

// isHidden reports whether a clean name is never served, however a file system might read it.
func isHidden(name string) bool {
	if len(name) > maxName || !fs.ValidPath(name) || strings.ContainsAny(name, "\\\x00") {
		return true
	}
	for element := range strings.SplitSeq(name, "/") {
		if element[0] == '.' && element != ".well-known" || slices.Contains(ownFiles, strings.ToLower(strings.TrimRight(element, ". "))) {
			return true
		}
	}
	return false
}

// locate follows symbolic links itself, so that none leads to a hidden file. The info is nil if there is nothing to serve.
func locate(files fs.FS, name string) (string, fs.FileInfo, error) {
	var here string
	for links, rest := 0, name; ; {
		var element string
		element, rest, _ = strings.Cut(rest, "/")
		here = path.Join(here, element)
		info, err := fs.Lstat(files, here)
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENAMETOOLONG):
			return "", nil, nil
		case err != nil:
			return "", nil, err
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := fs.ReadLink(files, here)
			if err != nil {
				return "", nil, err
			}
			here, rest = "", path.Join(path.Dir(here), target, rest)
			if links++; links > maxLinks || path.IsAbs(target) || isHidden(rest) {
				return "", nil, nil
			}
		case rest == "" && info.Mode().IsRegular():
			return here, info, nil
		case rest == "" || !info.IsDir():
			return "", nil, nil
		}
	}
}
