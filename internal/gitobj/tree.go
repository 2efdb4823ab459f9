// Package gitobj writes and reads the few git formats that code travels in, and says which names never travel.
//
// It stands in for go-git's object package, whose OpenPGP imports would slow every start of the program.
package gitobj

import (
	"bytes"
	"crypto/sha1"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// ID names an object by its content. The zero ID stands for no object.
type ID = plumbing.Hash

// ParseID reads a full id. Empty text is the zero ID.
func ParseID(text string) (id ID, ok bool) {
	return plumbing.NewHash(text), text == "" || plumbing.IsHash(text)
}

// FormatID is the reverse of ParseID.
func FormatID(id ID) string {
	if id.IsZero() {
		return ""
	}
	return id.String()
}

// BlobID is the id of a file's content.
func BlobID(content []byte) ID { return idOf(plumbing.BlobObject, content) }

// idOf uses the processor's own SHA-1, and not go-git's slower one that detects collisions. The server's git looks for those.
func idOf(kind plumbing.ObjectType, data []byte) ID {
	sum := sha1.New()
	fmt.Fprintf(sum, "%s %d\x00", kind, len(data))
	sum.Write(data)
	return ID(sum.Sum(nil))
}

// File is a version of a file, link or folder. The zero value is its absence.
type File struct {
	Mode filemode.FileMode
	ID   ID
}

// Exists reports whether there is anything.
func (f File) Exists() bool { return f != File{} }

// IsDir reports whether ID is a tree's.
func (f File) IsDir() bool { return f.Mode == filemode.Dir }

// FSMode is 0o644, 0o755, fs.ModeSymlink or a folder's mode.
func (f File) FSMode() fs.FileMode {
	switch f.Mode {
	case filemode.Dir:
		return fs.ModeDir | 0o755
	case filemode.Symlink:
		return fs.ModeSymlink
	case filemode.Executable:
		return 0o755
	default:
		return 0o644
	}
}

// ModeOf is git's mode for a regular file or a link.
func ModeOf(mode fs.FileMode) filemode.FileMode {
	switch {
	case mode&fs.ModeSymlink != 0:
		return filemode.Symlink
	case mode&0o100 != 0:
		return filemode.Executable
	default:
		return filemode.Regular
	}
}

// Entry is one name in a tree.
type Entry struct {
	Name string
	File
}

var errBadTree = errors.New("malformed tree")

// ParseTree returns a tree's entries, sorted by name.
func ParseTree(data []byte) ([]Entry, error) {
	var entries []Entry
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		octal, name, _ := bytes.Cut(head, []byte(" "))
		mode, err := strconv.ParseUint(string(octal), 8, 32)
		if err != nil || len(rest) < len(ID{}) {
			return nil, errBadTree
		}
		entries = append(entries, Entry{string(name), File{filemode.FileMode(mode), ID(rest)}})
		data = rest[len(ID{}):]
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

// Files is a whole version of an app's code, by slash-separated path. Folders are implied.
type Files map[string]File

// Trees returns the id of the top tree, and the content of every tree.
func (f Files) Trees() (root ID, trees map[ID][]byte) {
	trees = map[ID][]byte{}
	// Whole paths sort as git sorts a tree, where a folder's name counts as ending in a slash.
	return f.encodeTree("", slices.Sorted(maps.Keys(f)), trees), trees
}

func (f Files) encodeTree(prefix string, paths []string, trees map[ID][]byte) ID {
	var data []byte
	for len(paths) > 0 {
		name, _, isDir := strings.Cut(paths[0][len(prefix):], "/")
		file, used := f[paths[0]], 1
		if isDir {
			inner := prefix + name + "/"
			for used < len(paths) && strings.HasPrefix(paths[used], inner) {
				used++
			}
			file = File{filemode.Dir, f.encodeTree(inner, paths[:used], trees)}
		}
		data, paths = appendEntry(data, name, file), paths[used:]
	}
	id := idOf(plumbing.TreeObject, data)
	trees[id] = data
	return id
}

// EncodeTree returns the id and the content of one tree, whose entries may be folders.
func EncodeTree(entries map[string]File) (ID, []byte) {
	keys := make([]string, 0, len(entries))
	for name, file := range entries {
		if file.IsDir() {
			name += "/" // That is how git sorts a folder.
		}
		keys = append(keys, name)
	}
	slices.Sort(keys)
	var data []byte
	for _, key := range keys {
		name := strings.TrimSuffix(key, "/")
		data = appendEntry(data, name, entries[name])
	}
	return idOf(plumbing.TreeObject, data), data
}

func appendEntry(tree []byte, name string, file File) []byte {
	tree = strconv.AppendUint(tree, uint64(file.Mode), 8)
	tree = append(tree, " "+name+"\x00"...)
	return append(tree, file.ID[:]...)
}
