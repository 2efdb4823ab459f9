package templates

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/ghosty/ghosty/api"
)

// ourPart finds the guide in a file: between its marks or, in a file from before there were any, by its first and last sentences.
func ourPart(text []byte) []int {
	if at := regexp.MustCompile(`(?s)<!-- ghosty:begin.*?<!-- ghosty:end -->`).FindIndex(text); at != nil {
		return at
	}
	return regexp.MustCompile(`(?s)This app runs on Ghosty, .*?Ask the person before deleting the app[^\r\n]*`).FindIndex(text)
}

// Guide is the part of AGENTS.md that is the same for every app, with its marks.
func Guide() string {
	text, _ := stored.ReadFile("files/shared/" + guideFile + ".in") // It is embedded.
	at := ourPart(text)
	return string(text[at[0]:at[1]])
}

// GuideUpdate tells what UpdateGuide did.
type GuideUpdate struct {
	File    string `json:"file"`
	Changed bool   `json:"changed"`
	// Before is a copy of the file as it was, in case someone wrote inside our part.
	Before string `json:"before,omitempty"`
}

// UpdateGuide replaces our part of a folder's guide, and keeps the rest and its line ends. The old file is copied into keepIn.
func UpdateGuide(dir, guide, keepIn string) (GuideUpdate, error) {
	for _, name := range []string{spareGuideFile, guideFile} {
		path, err := filepath.EvalSymlinks(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		old, err := os.ReadFile(path)
		if err != nil {
			return GuideUpdate{}, fmt.Errorf("read %s: %w", name, err)
		}
		at := ourPart(old)
		if at == nil {
			continue
		}
		if bytes.Contains(old, []byte("\r\n")) {
			guide = strings.ReplaceAll(guide, "\n", "\r\n")
		}
		if string(old[at[0]:at[1]]) == guide {
			return GuideUpdate{File: name}, nil
		}
		before := filepath.Join(keepIn, name+".before")
		if err := atomic.WriteFile(before, bytes.NewReader(old)); err != nil {
			return GuideUpdate{}, fmt.Errorf("keep a copy of %s: %w", name, err)
		}
		if err := atomic.WriteFile(path, strings.NewReader(string(old[:at[0]])+guide+string(old[at[1]:]))); err != nil {
			return GuideUpdate{}, fmt.Errorf("write %s: %w", name, err)
		}
		return GuideUpdate{File: name, Changed: true, Before: before}, nil
	}
	return GuideUpdate{}, api.Errorf(api.CodeNotFound, "Neither %s nor %s holds Ghosty's guide.", guideFile, spareGuideFile).
		Then("`ghosty guide` prints it: add that to %s.", guideFile)
}
