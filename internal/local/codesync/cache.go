package codesync

import (
	"bytes"
	"encoding/gob"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ghosty/ghosty/internal/gitobj"
	"github.com/ghosty/ghosty/internal/local/folder"
)

const cacheFile = folder.StateName + "/code.cache"

// cache saves work, and can be lost at no other cost.
type cache struct {
	// Files are those of Commit.
	Commit string
	Files  gitobj.Files
	// Seen has the ids of files that were read before.
	Seen map[string]seen
}

// storedCache is a cache in the shape that gob is quick with. It takes a map or an array one reflected value at a time.
type storedCache struct {
	Commit string
	Files  []storedFile
	Seen   []storedFile
}

type storedFile struct {
	Path   string
	ID     []byte
	Mode   filemode.FileMode
	Stamp  stamp
	Script bool
}

func (f storedFile) id() (id gitobj.ID) {
	copy(id[:], f.ID)
	return id
}

func (w *workdir) loadCache() {
	var stored storedCache
	data, err := w.root.ReadFile(cacheFile)
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&stored) != nil {
		return
	}
	w.cache = cache{stored.Commit, make(gitobj.Files, len(stored.Files)), make(map[string]seen, len(stored.Seen))}
	for _, file := range stored.Files {
		w.cache.Files[file.Path] = gitobj.File{Mode: file.Mode, ID: file.id()}
	}
	for _, file := range stored.Seen {
		w.cache.Seen[file.Path] = seen{file.Stamp, file.id(), file.Script}
	}
}

func (w *workdir) saveCache() {
	stored := storedCache{w.cache.Commit, make([]storedFile, 0, len(w.cache.Files)), make([]storedFile, 0, len(w.cache.Seen))}
	for path, file := range w.cache.Files {
		stored.Files = append(stored.Files, storedFile{Path: path, ID: file.ID[:], Mode: file.Mode})
	}
	for path, file := range w.cache.Seen {
		stored.Seen = append(stored.Seen, storedFile{Path: path, ID: file.ID[:], Stamp: file.Stamp, Script: file.Script})
	}
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(stored) == nil {
		w.replace(cacheFile, data.Bytes())
	}
}
