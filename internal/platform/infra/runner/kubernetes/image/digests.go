package image

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Digests is a folder that remembers what packing each layer with a key gave, so that no server packs one again only to
// learn that the registry has it. It is a cache: what cannot be read or written is worked out anew. The empty one keeps nothing.
type Digests string

// keepDigests is how long an unused note is kept.
const keepDigests = 90 * 24 * time.Hour

func (d Digests) file(layer Layer) string {
	return filepath.Join(string(d), fmt.Sprintf("%x", sha256.Sum256([]byte(layer.Key))))
}

func (d Digests) measure(layer Layer) (found measures, err error) {
	switch {
	case layer.measured != nil:
		return layer.measured()
	case d == "" || layer.Key == "":
		return layer.measure()
	}
	if note, err := os.ReadFile(d.file(layer)); err == nil && json.Unmarshal(note, &found) == nil {
		os.Chtimes(d.file(layer), time.Time{}, time.Now())
		return found, nil
	}
	if found, err = layer.measure(); err != nil {
		return found, err
	}
	if note, err := json.Marshal(found); err == nil && os.MkdirAll(string(d), 0o700) == nil {
		os.WriteFile(d.file(layer), note, 0o600)
	}
	return found, nil
}

// forget reports whether it had a note of any of the layers.
func (d Digests) forget(layers []Layer) (had bool) {
	for _, layer := range layers {
		if d != "" && os.Remove(d.file(layer)) == nil {
			had = true
		}
	}
	return had
}

// Prune drops the notes that have long gone unused.
func (d Digests) Prune() {
	notes, _ := os.ReadDir(string(d))
	for _, note := range notes {
		if info, err := note.Info(); err == nil && time.Since(info.ModTime()) > keepDigests {
			os.Remove(filepath.Join(string(d), note.Name()))
		}
	}
}
